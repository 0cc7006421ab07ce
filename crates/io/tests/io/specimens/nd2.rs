//! ND2 version 3: named chunks, settings as typed pairs, and a table of contents at the end.

use std::io::Write;

use serde_json::{Value, json};

use super::*;

pub struct Nd2 {
    pub lossless: bool,
    /// Whether the time loop is one of phases, which hold the loops inside it.
    pub phased: bool,
    /// How many images were taken before the run ended.
    pub images: usize,
    /// Takes the place of some of the attributes.
    pub claims: Value,
}

impl Default for Nd2 {
    fn default() -> Self {
        Self {
            lossless: false,
            phased: false,
            images: FRAMES * POSITIONS * SLICES,
            claims: json!({}),
        }
    }
}

fn wide(text: &str) -> Vec<u8> {
    bytes_of(&Vec::from_iter(text.encode_utf16().chain([0])))
}

fn pair(name: &str, value: &Value) -> Vec<u8> {
    let level = |items: Vec<Vec<u8>>| {
        let (count, body) = (items.len(), items.concat());
        let length = 2 + wide(name).len() + 12 + body.len();
        [&(count as u32).to_le_bytes()[..], &length.to_le_bytes(), &body, &vec![0; 8 * count]]
            .concat()
    };
    let (kind, body) = match value {
        Value::Bool(flag) => (1, vec![u8::from(*flag)]),
        Value::Number(number) => match number.as_u64() {
            Some(whole) => (3, (whole as u32).to_le_bytes().into()),
            None => (6, number.as_f64().unwrap().to_le_bytes().into()),
        },
        Value::String(text) => (8, wide(text)),
        Value::Array(items) => (11, level(items.iter().map(|item| pair("", item)).collect())),
        Value::Object(items) => {
            (11, level(items.iter().map(|(name, it)| pair(name, it)).collect()))
        }
        Value::Null => unreachable!(),
    };
    [vec![kind, (wide(name).len() / 2) as u8], wide(name), body].concat()
}

impl Nd2 {
    fn image(&self, position: usize, index: PlaneIndex) -> Vec<u8> {
        let planes = [0, 1].map(|channel| plane(position, PlaneIndex { channel, ..index }));
        let row = |row| {
            let pixels = (0..COLS).flat_map(|col| planes.each_ref().map(|it| &it[[row, col]]));
            [bytes_of(pixels), vec![0xee; 4]].concat()
        };
        let mut pixels: Vec<u8> = (0..ROWS).flat_map(row).collect();
        if self.lossless {
            let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
            packer.write_all(&pixels).unwrap();
            pixels = packer.finish().unwrap();
        }
        [vec![0; 8], pixels].concat()
    }

    fn settings(&self) -> [(&'static str, Value); 3] {
        let mut attributes = json!({
            "uiWidth": COLS, "uiHeight": ROWS, "uiWidthBytes": 4 * COLS + 4, "uiComp": 2,
            "uiBpcInMemory": 16, "uiSequenceCount": self.images, "ePixelType": 1,
            "eCompression": if self.lossless { 0 } else { 2 },
        });
        attributes.as_object_mut().unwrap().extend(self.claims.as_object().unwrap().clone());
        let points = STAGES_UM.map(|[x, y]| json!({ "dPosX": x, "dPosY": y, "dPosName": "A" }));
        let depth = json!({ "eType": 4, "uLoopPars": { "uiCount": SLICES, "dZStep": STEP_UM } });
        let places = json!({
            "eType": 2, "uLoopPars": { "uiCount": POSITIONS, "Points": points }, "ppNextLevelEx": [depth],
        });
        // The microscope cannot keep to the 10 s that were planned.
        let times = json!({
            "eType": 1, "uLoopPars": { "uiCount": FRAMES, "dPeriod": 1e4 }, "ppNextLevelEx": [places],
        });
        let phase = json!({ "ppNextLevelEx": [{ "SLxExperiment": places }] });
        let phases = json!({ "pPeriod": [times["uLoopPars"]], "pSubLoops": [phase] });
        let times = if self.phased { json!({ "eType": 8, "uLoopPars": phases }) } else { times };
        let [a0, a1] = CHANNELS.map(|name| json!({ "sDescription": name, "uiCompCount": 1 }));
        let first = json!({
            "dCalibration": PIXEL_UM, "bCalibrated": true, "sPicturePlanes": { "sPlaneNew": { "a0": a0, "a1": a1 } },
        });
        [
            ("ImageAttributesLV!", attributes),
            ("ImageMetadataLV!", times),
            ("ImageMetadataSeqLV|0!", first),
        ]
    }

    pub fn files(&self) -> Files {
        let mut chunks = vec![("ND2 FILE SIGNATURE CHUNK NAME01!".to_owned(), b"Ver3.0".to_vec())];
        let (mut times, images) = (Vec::new(), planes().into_iter().filter(|it| it.1.channel == 0));
        for (number, (position, index)) in images.take(self.images).enumerate() {
            chunks.push((format!("ImageDataSeq|{number}!"), self.image(position, index)));
            times.extend((TIMES_S[index.frame] * 1e3).to_le_bytes());
        }
        chunks.push(("CustomData|AcqTimesCache!".into(), times));
        chunks.extend(self.settings().map(|(name, value)| (name.into(), pair("SLx", &value))));

        let (mut file, mut map) = (Vec::new(), Vec::new());
        let append = |file: &mut Vec<u8>, name: &str, bytes: &[u8]| {
            let sizes = [&(name.len() as u32 + 3).to_le_bytes()[..], &bytes.len().to_le_bytes()];
            file.extend(
                [b"\xda\xce\xbe\x0a", &*sizes.concat(), name.as_bytes(), &[0; 3], bytes].concat(),
            );
        };
        for (name, bytes) in chunks {
            map.extend(
                [name.as_bytes(), &file.len().to_le_bytes(), &bytes.len().to_le_bytes()].concat(),
            );
            append(&mut file, &name, &bytes);
        }
        map.extend([&b"ND2 CHUNK MAP SIGNATURE 0000001!"[..], &file.len().to_le_bytes()].concat());
        append(&mut file, "ND2 FILEMAP SIGNATURE NAME 0001!", &map);
        vec![("run.nd2".into(), file)]
    }
}
