use bactolens_report::{Block, Colour, Mark, Picture};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::GrayImage;
use ndarray::{Array2, s};

use crate::{elements, page, parse};

fn decoded(html: &str) -> GrayImage {
    let page = parse(html);
    let (_, data) = elements(&page, "img")[0].attribute("src").unwrap().split_once(',').unwrap();
    image::load_from_memory(&BASE64_STANDARD.decode(data).unwrap()).unwrap().into_luma8()
}

fn paths(html: &str) -> Vec<String> {
    let page = parse(html);
    elements(&page, "path").iter().filter_map(|path| path.attribute("d")).map(Into::into).collect()
}

#[test]
fn contrast_ignores_hot_and_missing_pixels_in_any_memory_order() {
    let mut by_column = Array2::from_shape_fn((256, 100), |(col, _)| 1000.0 + 0.1 * col as f32);
    by_column[[3, 90]] = 65_535.0;
    by_column[[9, 90]] = f32::NAN;
    let block = std::thread::scope(|scope| {
        scope.spawn(|| Block::from(Picture::new("", by_column.t()))).join().unwrap()
    });
    let shown = decoded(&page(block));
    assert_eq!(shown.dimensions(), (256, 100));
    assert!((0..=255).all(|col| shown[(col.into(), 40)][0].abs_diff(col) <= 4));
}

#[test]
fn a_mark_in_raw_coordinates_lands_on_its_spot_in_a_reduced_and_binned_picture() {
    // The raw frame is four times as wide as this, and twice as high.
    let mut reduced = Array2::zeros((601, 4300));
    reduced.slice_mut(s![450..453, 3000..3003]).fill(1.0);
    let spot = [4.0 * 3001.0 + 1.5, 2.0 * 451.0 + 0.5];
    let picture = Picture::new("", reduced.view()).spanning(17_200.0, 1202.0);
    let html = page(picture.mark(Mark::point(spot, Colour::Orange)));

    let shown = decoded(&html);
    let (col, row, _) = shown.enumerate_pixels().max_by_key(|pixel| pixel.2[0]).unwrap();
    let percent = |at: u32, size: u32| 100.0 * (f64::from(at) + 0.5) / f64::from(size);
    let (x, y) = (percent(col, shown.width()), percent(row, shown.height()));
    assert!(shown.width() <= 2048);
    assert_eq!(paths(&html), [format!("M {x:.2},{y:.2}h0")]);
}

#[test]
fn polygons_close_and_lines_break_where_a_point_is_missing() {
    let points = [[-0.5, -0.5], [9.5, 4.5], [f64::NAN, 0.0], [4.5, 9.5]];
    let picture = Picture::new("", Array2::zeros((10, 10)).view())
        .mark(Mark::line(points, Colour::Sky))
        .mark(Mark::polygon([points[0], points[1], points[3]], Colour::Sky));
    let expected =
        ["M 0.00,0.00 100.00,50.00h0M 50.00,100.00h0", "M 0.00,0.00 100.00,50.00 50.00,100.00h0Z"];
    assert_eq!(paths(&page(picture)), expected);
}

#[test]
fn blank_and_empty_images_give_a_figure() {
    for value in [7.0, f32::NAN] {
        let html = page(Picture::new("", Array2::from_elem((1, 3), value).view()));
        assert_eq!(decoded(&html).into_raw(), [0; 3]);
    }
    assert!(page(Picture::new("", Array2::zeros((0, 5)).view())).contains("no pixels"));
}
