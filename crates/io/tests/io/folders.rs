//! Folders of files whose names tell their place.

use bactolens_core::Source;
use bactolens_io::{Input, open, open_all};
use proptest::prelude::*;

use crate::support::{Folder, Page, assert_fails, marks, movie, seeded, tiff};

/// A folder of single frames, each marked with its place in the list.
fn frames(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (name, mark) in names.iter().zip(0..) {
        folder.put(&format!("{name}.tif"), movie(mark, 1, ""));
    }
    folder
}

fn all_marks(input: &Input) -> Vec<Vec<u32>> {
    (0..input.positions()).map(|index| marks(&*input.position(index).unwrap())).collect()
}

/// `{p}`, `{c}` and `{t}` are numbers, and `{n}` is a channel's name.
const SPELLINGS: [&str; 19] = [
    "Position{p}Channel{c}Frames{t}",
    "img_channel{c}_position{p}_time{t}_z000",
    "Pos{p}/img_channel{c}_position{p}_time{t}_z000",
    "xy{p}c{c}t{t}",
    "ecolit{t}xy{p}c{c}",
    "20240131_MG1655xy{p}c{c}t{t}",
    "exp_w{c}{n}_s{p}_t{t}",
    "exp2_w{c}{n} 100x_s{p}_t{t}",
    "pos{p}_{n}_t{t}",
    "pos{p}_c{c}_{n}_t{t}",
    "{n}_pos{p}_t{t}",
    "pos{p}_{n}t{t}",
    "s_{p}_t_{t}_c_{c}_z_1",
    "fov-{p} ch-{c} frame-{t}",
    "T4 phage/Pos{p}/{n}/{t}",
    "{n}/position {p}/frame_{t}",
    "{p}/{n}_{t}",
    "Pos{p}/t{t}/{n}",
    "大肠杆菌_p{p}_t{t}_ch{c}.ome",
];

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_usual_spelling_gives_the_same_movies(
        spelling in prop::sample::select(&SPELLINGS[..]),
        (positions, channels, count) in (1..3_usize, 1..3_usize, 1..4_usize),
        (first, step, width) in (prop::sample::select(&[0, 1, 9][..]), prop::sample::select(&[1, 5][..]), 1..7_usize),
        extension in prop::sample::select(&["tif", "TIF", "tiff"][..]),
        upper_case: bool,
    ) {
        let folder = Folder::new();
        let mut expected = vec![Vec::new(); positions];
        for mark in 0..positions * count * channels {
            let (position, frame, channel) = (mark / channels / count, mark / channels % count, mark % channels);
            let number = |value: usize| format!("{:0width$}", first + value);
            let name = spelling
                .replace("{p}", &number(position))
                .replace("{c}", &number(channel))
                .replace("{t}", &number(frame * step))
                .replace("{n}", ["Cy5", "Phase"][channel]);
            let name = if upper_case && !name.contains("_c_") { name.to_uppercase() } else { name };
            folder.put(&format!("{name}.{extension}"), movie(mark as u8, 1, ""));
            expected[position].push(mark as u32);
        }
        let input = open(folder.path()).unwrap();
        prop_assert_eq!(all_marks(&input), expected);
        prop_assert_eq!(&input.position(0).unwrap().info().shape.to_array()[..3], [count, channels, 1]);
    }

    #[test]
    fn every_file_is_used_once_or_its_position_fails(
        names in prop::collection::hash_set("[abx](t|c|pos|z|w|_|-|\\.|gfp|é| |B|[0-2]){0,6}", 1..6),
    ) {
        let folder = frames(&names.iter().map(String::as_str).collect::<Vec<_>>());
        let input = open(folder.path()).unwrap();
        let stacks: Result<Vec<_>, _> = (0..input.positions()).map(|index| input.position(index)).collect();
        match stacks {
            Ok(_) => {
                let mut found = all_marks(&input).concat();
                found.sort_unstable();
                prop_assert_eq!(found, (0..names.len() as u32).collect::<Vec<_>>());
            }
            error => assert_fails(error, &[".tif"]),
        }
    }
}

#[test]
fn names_are_grouped_as_a_person_would() {
    let cases: [(&[&str], &[&[u32]]); 12] = [
        (&["0009", "0010", "0011"], &[&[0, 1, 2]]),
        (&["frame_9", "Frame_10"], &[&[0, 1]]),
        (&["t1_120000", "t2_120130"], &[&[0, 1]]),
        (&["img_1_120000", "img_2_120130"], &[&[0, 1]]),
        (&["angle_-0.32", "angle_-1.50", "reference"], &[&[0], &[1], &[2]]),
        (&["chip1", "chip2", "chip10"], &[&[0], &[1], &[2]]),
        (&["exp1_t1", "exp1_t2", "exp2_t1", "exp2_t2"], &[&[0, 1], &[2, 3]]),
        (&["a_pos1_t1", "a_pos1_t2", "b_pos1_t1"], &[&[0, 1], &[2]]),
        (&["B1_t1", "B1_t2", "C1_t1", "C2_t1"], &[&[0, 1], &[2], &[3]]),
        (&["pos1_bar_t1", "pos1_foo_t1", "pos1_mask_t1"], &[&[0, 1], &[2]]),
        (&["myStain/1", "phase/1", "myStain/2", "phase/2"], &[&[0, 1, 2, 3]]),
        (&["t1_z1", "t1_z2", "t2_z1", "t2_z2"], &[&[0, 1, 2, 3]]),
    ];
    for (names, expected) in cases {
        assert_eq!(all_marks(&open(frames(names).path()).unwrap()), expected, "{names:?}");
    }
}

#[test]
fn micro_manager_folders_give_positions_paths_and_channel_names() {
    let folder = frames(&[
        "Pos2/img_000000000_4-Stain 1_000",
        "Pos2/img_000000000_Phase_000",
        "Pos2/img_000000001_4-Stain 1_000",
        "Pos2/img_000000001_Phase_000",
        "Pos10/img_000000000_Phase_000",
    ]);
    let input = open(folder.path()).unwrap();
    assert_eq!(all_marks(&input), [vec![0, 1, 2, 3], vec![4]]);
    assert_eq!(input.position(0).unwrap().info().channel_names, ["4-Stain 1", "Phase"]);
    assert_eq!(input.path(0), Some(&*folder.path().join("Pos2")));
}

#[test]
fn clutter_and_earlier_results_are_passed_over() {
    let folder =
        frames(&["t1", "t2", "._t3", ".trash/t3", "__MACOSX/t3", "t1_thumb_0A", "out/stacks/a"]);
    for name in ["Thumbs.db", "metadata.txt", "out/traps.csv", "out/settings.toml"] {
        folder.put(name, "text");
    }
    assert_eq!(all_marks(&open(folder.path()).unwrap()), [[0, 1]]);
    assert_fails(open(folder.path().join("out")), &["only results", "stacks"]);
    assert_eq!(all_marks(&open(folder.path().join("out/stacks")).unwrap()), [[6]]);
    assert_fails(open(Folder::new().path()), &["no image file"]);
}

#[test]
fn movies_are_a_position_each_with_their_channel_files_merged() {
    let folder = Folder::new();
    let names = ["a_gfp_1", "a_phase_1", "a_gfp_3", "a_phase_3", "movie1", "movie2"];
    for (name, first) in names.iter().zip((0..).step_by(2)) {
        folder.put(&format!("{name}.tif"), movie(first, 2, ""));
    }
    let expected = [vec![0, 2, 1, 3], vec![4, 6, 5, 7], vec![8, 9], vec![10, 11]];
    assert_eq!(all_marks(&open(folder.path()).unwrap()), expected);
}

#[test]
fn a_fault_in_one_position_names_the_file_and_spares_the_others() {
    let wide = tiff(&[Page::new(1, 6, 8, true).chunks(vec![vec![0; 6]])]);
    let deep = tiff(&[Page::new(2, 3, 16, true).chunks(vec![vec![0; 12]])]);
    let good = movie(0, 1, "");
    for (name, bytes, parts) in [
        ("pos1_c1_t5.tif", &good[..], ["pos1_c1_t3.tif", "frame 4 is missing"]),
        ("pos1_c2_t1.tif", &good, ["pos1_c1_t2.tif", "frame 2, channel 2 is missing"]),
        ("pos01_c1_t02.tif", &good, ["pos01_c1_t02.tif", "same frame and channel"]),
        ("pos1_c1_t0.tif", &wide, ["pos1_c1_t0.tif: ", "this file has 1 rows by 6 columns"]),
        ("pos1_c1_t4.tif", &deep, ["pos1_c1_t4.tif: ", "uint16"]),
        ("pos1_c1_t0.tif", &good[..30], ["pos1_c1_t0.tif: ", "cut short"]),
    ] {
        let folder = frames(&["pos1_c1_t1", "pos1_c1_t2", "pos1_c1_t3", "pos2_c1_t1"]);
        folder.put(name, bytes);
        let input = open(folder.path()).unwrap();
        assert_fails(input.position(0), &parts);
        assert_eq!(marks(&*input.position(1).unwrap()), [3]);
    }
}

#[test]
fn several_unlabelled_numbers_are_ambiguous() {
    for names in [["img_1_1", "img_1_2", "img_2_1", "img_2_2"], ["t1_1", "t1_2", "t2_1", "t2_2"]] {
        let folder = frames(&names);
        assert_fails(open(folder.path()).unwrap().position(0), &["1_1.tif", "ambiguous"]);
    }
}

#[test]
fn a_word_in_every_channel_names_none() {
    let folder = frames(&["gfp_strain_phase", "gfp_strain_dapi"]);
    let stack = open(folder.path()).unwrap().stack(0).unwrap();
    assert_eq!(stack.info().channel_names, ["dapi", "phase"]);
}

#[test]
fn a_stated_interval_holds_only_for_consecutive_numbers() {
    for (second, expected) in [("t1.tif", Some(60.0)), ("t5.tif", None)] {
        let folder = Folder::new();
        for name in ["t0.tif", second] {
            folder.put(name, movie(0, 1, "ImageJ=1\nfinterval=60"));
        }
        let stack = open(folder.path()).unwrap().stack(0).unwrap();
        assert_eq!(stack.info().calibration.frame_interval_s, expected);
    }
}

#[test]
fn several_paths_are_one_source_in_natural_order() {
    let folder = frames(&["a/t1", "a/t2", "b_t1", "b_t2", "chip2", "chip10"]);
    let names = ["chip10.tif", "gone.tif", "b_t2.tif", "a", "chip2.tif", "b_t1.tif"];
    let paths = names.map(|name| folder.path().join(name));
    let input = open_all(&paths).unwrap();
    let origins: Vec<_> = (0..input.positions()).map(|index| input.path(index).unwrap()).collect();
    assert_eq!(origins, [3, 5, 4, 0, 1].map(|index| &paths[index]));
    assert_eq!(marks(&*input.position(1).unwrap()), [2, 3]);
    assert_fails(input.position(4), &["gone.tif"]);
}
