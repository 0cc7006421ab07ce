//! Folders that are read while they are written.

use std::time::Duration;

use bactolens_io::Watch;

use crate::support::{Folder, assert_fails, marks, movie};

/// The id and marks of each frame that is ready once the files have settled.
fn arrivals(watch: &mut Watch) -> Vec<(usize, Vec<u32>)> {
    let mut found = Vec::new();
    let mut drain =
        || while watch.poll(|frame| found.push((frame.id, marks(&frame)))).unwrap() > 0 {};
    drain();
    std::thread::sleep(Duration::from_millis(550));
    drain();
    found
}

fn obstacle(watch: &Watch, position: usize) -> &str {
    watch.positions()[position].obstacle.as_deref().unwrap_or_default()
}

#[test]
fn a_half_written_or_missing_frame_holds_up_only_its_own_position() {
    let folder = Folder::new();
    let mut watch = Watch::new(folder.path()).unwrap();
    assert_eq!(watch.poll(drop).unwrap(), 0);
    let half = movie(1, 1, "");
    folder.put("pos5_t0.tif", movie(0, 1, ""));
    assert_eq!(watch.poll(drop).unwrap(), 0, "a new file must settle");
    assert_eq!(arrivals(&mut watch), [(0, vec![0])]);

    folder.put("pos5_t1.tif", &half[..half.len() / 2]);
    for (name, mark) in [("pos2_t0", 10), ("pos2_t1", 11), ("pos2_t3", 13)] {
        folder.put(&format!("{name}.tif"), movie(mark, 1, ""));
    }
    assert_eq!(arrivals(&mut watch), [(1, vec![10]), (1, vec![11])]);
    assert_eq!(Vec::from_iter(watch.positions().iter().map(|it| it.id)), [Some(1), Some(0)]);
    assert!(obstacle(&watch, 0).contains("pos2_t3.tif: the frame before this one is missing"));
    assert!(obstacle(&watch, 1).contains("pos5_t1.tif"));

    folder.put("pos5_t1.tif", half);
    folder.put("pos2_t2.tif", movie(12, 1, ""));
    assert_eq!(arrivals(&mut watch), [(1, vec![12]), (0, vec![1]), (1, vec![13])]);
    assert_eq!([obstacle(&watch, 0), obstacle(&watch, 1)], ["", ""]);
}

#[test]
fn a_frame_waits_for_all_its_channels() {
    let folder = Folder::new();
    let mut watch = Watch::new(folder.path()).unwrap();
    folder.put("phase_t0.tif", movie(1, 1, ""));
    assert_eq!(arrivals(&mut watch), []);
    folder.put("gfp_t0.tif", movie(0, 1, ""));
    folder.put("phase_t1.tif", movie(3, 1, ""));
    assert_eq!(arrivals(&mut watch), [(0, vec![0, 1])]);
    folder.put("gfp_t1.tif", movie(2, 1, ""));
    assert_eq!(arrivals(&mut watch), [(0, vec![2, 3])]);
}

#[test]
fn a_stack_that_gains_pages_gives_each_once() {
    let folder = Folder::new();
    let mut watch = Watch::new(folder.path()).unwrap();
    folder.put("movie.tif", movie(0, 2, ""));
    assert_eq!(arrivals(&mut watch), [(0, vec![0]), (0, vec![1])]);
    folder.put("movie.tif", movie(0, 3, ""));
    assert_eq!(arrivals(&mut watch), [(0, vec![2])]);
    assert_fails(Watch::new(folder.path().join("absent")), &["absent"]);
}

#[test]
fn a_frame_that_comes_after_later_ones_is_reported() {
    let folder = Folder::new();
    let mut watch = Watch::new(folder.path()).unwrap();
    folder.put("t1.tif", movie(1, 1, ""));
    folder.put("t2.tif", movie(2, 1, ""));
    assert_eq!(arrivals(&mut watch).len(), 2);
    folder.put("t0.tif", movie(0, 1, ""));
    assert_eq!(arrivals(&mut watch), []);
    assert!(obstacle(&watch, 0).contains("t2.tif: the frames before this one have changed"));
}
