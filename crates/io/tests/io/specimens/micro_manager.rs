//! Micro-Manager's stack without its OME-XML, as a crash leaves it, and its NDTiff.

use serde_json::json;

use super::*;
use crate::support::tiff_after;

fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

fn counted(text: impl ToString) -> Vec<u8> {
    [words(&[text.to_string().len()]), text.to_string().into()].concat()
}

fn summary() -> Vec<u8> {
    let summary = json!({ "ChNames": CHANNELS, "z-step_um": -STEP_UM, "Interval_ms": 0 });
    [words(&[2_355_492]), counted(summary)].concat()
}

fn note(position: usize, index: PlaneIndex) -> String {
    let ([x, y], ms) = (STAGES_UM[position], TIMES_S[index.frame] * 1e3);
    json!({ "ElapsedTime-ms": ms, "XPositionUm": x, "YPositionUm": y, "PixelSizeUm": PIXEL_UM })
        .to_string()
}

/// A file per position, with room in its index for an image that was never taken.
pub fn stack(planes: &[(usize, PlaneIndex)]) -> Files {
    let file = |position| {
        let own: Vec<_> = planes.iter().filter(|it| it.0 == position).map(|it| it.1).collect();
        let start = 32 + summary().len();
        let room = vec![0; 20 * (own.len() + 1)];
        let header = words(&[54_773_648, start, 0, 0, 0, 0]);
        let header = [header, summary(), words(&[3_453_623, own.len() + 1]), room].concat();
        let noted = |&index| page(position, index).bytes(51123, note(position, index));
        let (mut bytes, directories) = tiff_after(&header, &Vec::from_iter(own.iter().map(noted)));
        for (number, (index, directory)) in own.iter().zip(directories).enumerate() {
            let entry = words(&[index.channel, index.slice, index.frame, position, directory]);
            bytes[start + 8 + 20 * number..][..20].copy_from_slice(&entry);
        }
        (format!("run_MMStack_Pos{position}.ome.tif"), bytes)
    };
    (0..POSITIONS).map(file).collect()
}

/// Two files and their index. The images' TIFF directories, which the index replaces, are left out.
pub fn ndtiff(planes: &[(usize, PlaneIndex)]) -> Files {
    let (mut files, mut entries) = (Files::new(), Vec::new());
    for (name, planes) in
        ["run_NDTiffStack.tif", "run_NDTiffStack_1.tif"].iter().zip(planes.chunks(16))
    {
        let mut file =
            [b"II*\0".into(), words(&[20 + summary().len(), 483_729, 3, 1]), summary()].concat();
        for &(position, index) in planes {
            let (channel, z) = (CHANNELS[index.channel], index.slice as i32 - 1);
            let axes =
                json!({ "position": position, "time": index.frame, "channel": channel, "z": z });
            let (start, note) = (file.len(), note(position, index));
            file.extend(bytes_of(&plane(position, index)));
            let fields = words(&[start, COLS, ROWS, 1, 0, file.len(), note.len(), 0]);
            entries.extend([counted(axes), counted(name), fields].concat());
            file.extend(note.bytes());
        }
        files.push((name.to_string(), file));
    }
    files.push(("NDTiff.index".into(), entries));
    files
}
