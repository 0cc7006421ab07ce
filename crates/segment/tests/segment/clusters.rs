use bactolens_core::Labels;
use bactolens_imaging::gaussian_blur;
use bactolens_segment::cluster::{Cluster, Framing, threshold_and_watershed};
use bactolens_segment::objects;
use ndarray::{Array2, s};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

/// Chains of touching cocci, one a row, on a background that brightens to the right.
fn chains(lengths: &[usize], slope: f32) -> (Array2<f32>, Labels) {
    let labels = Array2::from_shape_fn((200, 400), |(y, x)| {
        let (chain, cell) = (y / 40, (x / 11).wrapping_sub(2));
        let is_near = (y as f32 % 40.0 - 20.0).hypot(x as f32 % 11.0 - 5.0) < 5.8;
        let is_cell = is_near && lengths.get(chain).is_some_and(|&length| cell < length);
        if is_cell { (100 * chain + cell + 1) as u32 } else { 0 }
    });
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let dome = |((y, x), &label): ((usize, usize), &u32)| {
        let off = (y as f32 % 40.0 - 20.0).hypot(x as f32 % 11.0 - 5.0);
        if label == 0 { 0.0 } else { 100.0 - off * off }
    };
    let cells = Array2::from_shape_vec((200, 400), labels.indexed_iter().map(dome).collect());
    let mut image = gaussian_blur(cells.unwrap().view(), 0.8);
    for ((_, x), value) in image.indexed_iter_mut() {
        *value += 50.0 + slope * x as f32 + rng.random_range(-4.0..4.0);
    }
    (image, Labels(labels))
}

#[test]
fn clusters_are_found_on_an_uneven_background_and_none_on_a_bare_one() {
    let (image, cells) = chains(&[1, 3, 8, 30], 0.15);
    assert_eq!(Cluster::census(&Cluster::find(image.view()), &cells), [1, 3, 8, 30]);
    let bare =
        [chains(&[], 0.0).0, Array2::from_elem((9, 9), 7.0), Array2::from_elem((1, 1), f32::NAN)];
    for image in bare {
        assert!(Cluster::find(image.view()).is_empty());
        assert!(objects(&threshold_and_watershed(image.view())).is_empty());
    }
}

#[test]
fn a_large_cluster_is_split_between_its_cells() {
    let (image, cells) = chains(&[2, 30], 0.0);
    let whole = Cluster::find(image.view());
    let area = whole[1].area();
    let (numbers, pieces): (Vec<_>, Vec<_>) =
        Cluster::split(whole, |cluster| cluster.span() > 100.0).into_iter().unzip();
    assert_eq!(numbers, [0, 1, 1, 1, 1]);
    assert_eq!(pieces[1..].iter().map(Cluster::area).sum::<usize>(), area);
    let counts = Cluster::census(&pieces, &cells);
    assert!(counts.iter().sum::<usize>() == 32 && counts[1..].iter().all(|n| (7..=8).contains(n)));
    for cells in 0..12 {
        assert_eq!(objects(&pieces[0].shared_among(cells)).len(), cells);
    }
}

#[test]
fn the_framings_differ_only_around_the_cluster() {
    let cluster = Cluster::find(chains(&[3], 0.0).0.view()).remove(0);
    let [null, blended, masked] = [Framing::NullBumper, Framing::BlendedBumper, Framing::Mask]
        .map(|framing| cluster.framed(framing, 200));
    let lit = |frame: &Array2<f32>| frame.iter().filter(|&&value| value > 0.0).count();
    assert_eq!(
        [&null, &blended, &masked].map(lit),
        [cluster.pixels().len(), 200 * 200, cluster.area()]
    );
    assert!(
        masked[[100, 100]] > 0.7
            && [&null, &blended].iter().all(|it| it[[100, 100]] == masked[[100, 100]])
    );
    let bumper = blended.slice(s![..50, ..]);
    // Noise of deviation 2.3, where a cell is about 90 and becomes 0.65.
    assert!(
        (bumper.mean().unwrap() - 0.15).abs() < 0.002 && (bumper.std(0.0) - 0.017).abs() < 0.005
    );
}

#[test]
fn the_baseline_parts_cocci_at_their_necks() {
    assert_eq!(objects(&threshold_and_watershed(chains(&[1, 3, 8], 0.0).0.view())).len(), 12);
}
