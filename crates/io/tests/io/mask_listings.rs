//! Pairing images with their masks.

use std::path::Path;

use bactolens_io::{MaskListing, Result, read_mask_listing};

/// The listing of a folder of empty `files`, with its paths as text from that folder.
fn listed(files: &[&str], images: &str, masks: &str) -> Result<(Vec<[String; 2]>, usize)> {
    let folder = tempfile::tempdir().unwrap();
    for file in files.iter().map(|file| folder.path().join(file)) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, "Path,Mask\nb.tif,a.png\n").unwrap();
    }
    let MaskListing { entries, unmasked } =
        read_mask_listing(&folder.path().join(images), &folder.path().join(masks))?;
    let text = |path: &Path| {
        path.strip_prefix(folder.path()).unwrap().to_string_lossy().replace('\\', "/")
    };
    Ok((entries.iter().map(|it| [text(&it.image), text(&it.mask)]).collect(), unmasked.len()))
}

#[test]
fn the_usual_layouts_are_paired_by_name() -> Result<()> {
    for (pair, images, masks) in [
        (["images/a1.tif", "masks/a1.png"], "images", "masks"),
        (["images/a1.tif", "masks/A1_mask.ome.tif"], "", ""),
        (["img1.tif", "mask1.tif"], "", ""),
        (["day 2/a1.tif", "drawn/day 2/a1-labels.tif"], "", "drawn"),
    ] {
        let other = pair[0].replace('1', "11");
        let (found, unmasked) = listed(&[pair[0], pair[1], &other], images, masks)?;
        assert_eq!((found, unmasked), (vec![pair.map(String::from)], 1));
    }
    Ok(())
}

#[test]
fn a_table_two_files_or_two_movies_need_no_matching_names() -> Result<()> {
    let files = ["b.tif", "a.png", "pairs.csv", "movie/t1.tif", "out/labels_000.tif"];
    assert_eq!(listed(&files, "pairs.csv", "pairs.csv")?.0, [["b.tif", "a.png"]]);
    assert_eq!(listed(&files, "b.tif", "a.png")?.0, [["b.tif", "a.png"]]);
    assert_eq!(listed(&files, "movie", "out")?.0, [["movie", "out"]]);
    Ok(())
}

#[test]
fn a_mask_that_cannot_be_paired_is_named() {
    let why = |files: &[&str]| listed(files, "", "").unwrap_err().to_string();
    assert!(why(&["a.tif", "a_mask.tif", "b_mask.tif"]).contains("b_mask.tif: no image"));
    assert!(why(&["a.tif", "a.png", "a_mask.tif"]).contains("too like"));
    assert!(why(&["a.tif", "b.tif"]).contains("a_mask.tif"));
}
