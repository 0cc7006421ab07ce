//! What only ND2, CZI and Micro-Manager's files do.

use bactolens_core::{Calibration, Source};
use bactolens_io::open;
use serde_json::json;

use crate::specimens::nd2::Nd2;
use crate::specimens::{Files, czi, lay, micro_manager, planes};
use crate::support::{Folder, assert_fails, read_all};

fn read(files: &Files) -> bactolens_core::Result<usize> {
    Ok(read_all(&lay(&Folder::new(), files))?.len())
}

#[test]
fn a_run_that_was_stopped_has_the_frames_that_it_finished() {
    let taken = &planes()[..22];
    let nd2 = |claims| Nd2 { images: 11, claims, ..Nd2::default() }.files();
    let czi = czi::files(&czi::tiles()[..46], false);
    let uncounted = nd2(json!({ "uiSequenceCount": 0 }));
    for files in
        [nd2(json!({})), uncounted, czi, micro_manager::stack(taken), micro_manager::ndtiff(taken)]
    {
        let folder = Folder::new();
        let input = open(lay(&folder, &files)).unwrap();
        let frames = |position| input.position(position).unwrap().info().shape.frames;
        assert_eq!([frames(0), frames(1)], [3, 2], "{}", files[0].0);
        assert_eq!(read(&files).unwrap(), 20);
    }
}

#[test]
fn an_image_missing_from_the_middle_is_named() {
    let (mut taken, mut tiles) = (planes(), czi::tiles());
    taken.remove(9);
    tiles.drain(18..20);
    for files in [micro_manager::stack(&taken), micro_manager::ndtiff(&taken)] {
        assert_fails(read(&files), &[&files[0].0, "no image for frame 1, channel 1, slice 0"]);
    }
    assert_fails(read(&czi::files(&tiles, false)), &["run.czi", "c=1 z=0 t=1"]);
}

#[test]
fn an_ndtiff_index_that_stops_between_entries_is_noticed() {
    for count in [8, 16, 23] {
        let mut files = micro_manager::ndtiff(&planes());
        files[2] = micro_manager::ndtiff(&planes()[..count]).pop().unwrap();
        assert_fails(read(&files), &["run_NDTiffStack", "NDTiff.index lacks"]);
    }
    assert_fails(read(&micro_manager::ndtiff(&planes())[..2].to_vec()), &["NDTiff.index"]);
}

#[test]
fn absurd_claims_are_refused() {
    for (lossless, claims, cause) in [
        (
            false,
            json!({ "uiWidth": 4_000_000_000_u32, "uiHeight": 4_000_000_000_u32 }),
            "too large",
        ),
        (false, json!({ "uiComp": 4_000_000_000_u32 }), "too large"),
        (false, json!({ "uiHeight": 1_000_000 }), "cannot hold"),
        (true, json!({ "uiHeight": 1_000_000 }), "cannot hold"),
        (false, json!({ "uiWidthBytes": 4_000_000_000_u32 }), "do not suit"),
        (false, json!({ "uiSequenceCount": 4_000_000_000_u32 }), "announces"),
        (false, json!({ "eCompression": 1 }), "lossy"),
    ] {
        assert_fails(
            read(&Nd2 { lossless, claims, ..Nd2::default() }.files()),
            &["run.nd2", cause],
        );
    }
    for (axis, start, size, cause) in [
        (0, 0, 2_000_000_000, "too large"),
        (0, 0, 1_000_000, "cannot hold"),
        (0, 1_000_000, 4, "tiles cover"),
        (1, 2_000_000_000, 5, "too large"),
        (3, 2_000_000_000, 1, "too large"),
        (4, 0, 2_000_000_000, "too large"),
    ] {
        let mut tiles = czi::tiles();
        let claimed = &mut tiles[0].axes[axis];
        (claimed.1, claimed.2) = (start, size);
        assert_fails(read(&czi::files(&tiles, false)), &["run.czi", cause]);
    }
}

#[test]
fn a_stated_interval_sets_the_clock_of_the_file_aside() {
    let folder = Folder::new();
    let stated = Calibration { frame_interval_s: Some(5.0), pixel_size_um: None };
    let input = open(lay(&folder, &Nd2::default().files())).unwrap().with_calibration(stated);
    let acquisition = input.stack(0).unwrap().acquisition();
    assert!(acquisition.frame_times_s.is_empty() && acquisition.stage_um.is_some());
}

#[test]
#[cfg(target_os = "linux")]
fn many_czi_stacks_keep_few_files_open() {
    let (folder, bytes) = (Folder::new(), czi::files(&czi::tiles(), false).remove(0).1);
    let count = 2 * rayon::current_num_threads() + 20;
    let stack =
        |number| open(folder.put(&format!("{number}.czi"), &bytes)).unwrap().stack(0).unwrap();
    let stacks: Vec<_> = (0..count).map(stack).collect();
    stacks.iter().for_each(|stack| _ = stack.channels(0, 0).unwrap());
    let held = || {
        let links = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
        links
            .flat_map(|link| link.path().read_link())
            .filter(|to| to.starts_with(folder.path()))
            .count()
    };
    assert!(held() < count / 2);
    drop(stacks);
    assert_eq!(held(), 0);
}
