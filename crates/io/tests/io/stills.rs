//! Stain images beside movies.

use bactolens_core::Source;
use bactolens_io::{Input, open, open_all};

use crate::support::{Folder, assert_fails, marks, movie};

/// Each position's marks, and the channel names and marks of its stills.
fn contents(input: &Input) -> Vec<(Vec<u32>, Vec<String>, Vec<u32>)> {
    let one = |at| {
        let stills = input.stills(at).unwrap();
        let names = stills.iter().flat_map(|still| still.info().channel_names.clone()).collect();
        let stained = stills.iter().flat_map(|still| marks(&**still)).collect();
        (marks(&*input.position(at).unwrap()), names, stained)
    };
    (0..input.positions()).map(one).collect()
}

#[test]
fn stains_go_with_their_movie_however_they_are_saved() {
    for (film, still) in [
        ("pos{p}", "stains/pos{p}_{d}"),
        ("pos{p}", "pos{p}_{d}"),
        ("pos{p}_phase", "pos{p}_{d}"),
        ("pos{p}_phase_t{t}", "pos{p}_{d}"),
        ("pos{p}_phase_t{t}", "pos{p}_{d}_t3"),
        ("Pos{p}/phase/img_{t}", "Pos{p}/{d}/img_0"),
        ("Pos{p}/phase/img_{t}", "Pos{p}/genotyping/{d}/img_0"),
        ("day{p}/pos0", "day{p}/stains/pos0_{d}"),
    ] {
        let folder = Folder::new();
        let mut expected = Vec::new();
        for position in 0..2 {
            let (first, name) =
                (10 * position, |name: &str| name.replace("{p}", &position.to_string()) + ".tif");
            if film.contains("{t}") {
                for frame in 0..3 {
                    folder.put(
                        &name(film).replace("{t}", &frame.to_string()),
                        movie(first + frame, 1, ""),
                    );
                }
            } else {
                folder.put(&name(film), movie(first, 3, ""));
            }
            folder.put(&name(still).replace("{d}", "Cy3"), movie(first + 5, 1, ""));
            folder.put(&name(still).replace("{d}", "TxR"), movie(first + 6, 1, ""));
            let (first, names) = (u32::from(first), vec!["Cy3".to_owned(), "TxR".to_owned()]);
            expected.push((vec![first, first + 1, first + 2], names, vec![first + 5, first + 6]));
        }
        assert_eq!(contents(&open(folder.path()).unwrap()), expected, "{film} and {still}");
        let entries = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        assert_eq!(contents(&open_all(&Vec::from_iter(entries)).unwrap()), expected, "{still}");
    }
}

#[test]
fn pictures_of_dyes_without_a_movie_stay_positions() {
    let folder = Folder::new();
    for name in ["gram_stain.tif", "plain.tif", "s1_Cy3.tif", "s1_phase.tif"] {
        folder.put(name, movie(0, 1, ""));
    }
    let found = contents(&open(folder.path()).unwrap());
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (it.0.len(), it.2.len()))),
        [(1, 0), (1, 0), (2, 0)]
    );
}

#[test]
fn a_damaged_stain_spares_its_movie() {
    let folder = Folder::new();
    folder.put("pos0.tif", movie(0, 3, ""));
    folder.put("stains/pos0_Cy3.tif", b"II*");
    let input = open(folder.path()).unwrap();
    assert_eq!((input.positions(), marks(&*input.position(0).unwrap())), (1, vec![0, 1, 2]));
    assert_fails(input.stills(0), &["pos0_Cy3.tif", "cut short"]);
}
