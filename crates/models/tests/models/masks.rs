//! Segmenters, on made-up images of bright discs.

use std::sync::LazyLock;

use bactolens_core::{Dataset, Learner, Mask, Result, Segmenter, Silent, TileSize};
use bactolens_learn::Overlap;
use bactolens_models::masks::{
    Filter, MaskLearner, MaskRecipe, MaskSegmenter, MaskedImage, Member, Subject,
};
use bactolens_store::{ModelFile, SampleKind, Stored};
use burn::tensor::Device;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Discs of 2.5 µm, which are wanted, and as bright ones of 1 µm, in a field of `size` µm.
fn discs(seed: u64, size: [f32; 2], pixel: f32) -> MaskedImage {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let cells = size.map(|side| (side / 8.0).ceil() as usize);
    let discs = Array2::from_shape_simple_fn(cells, || {
        let centre: [f32; 2] = [(); 2].map(|()| rng.random_range(3.0..5.0));
        (centre, if rng.random_bool(0.6) { 2.5 } else { 1.0 })
    });
    let radii = Array2::from_shape_fn(size.map(|side| (side / pixel) as usize), |(row, col)| {
        let [y, x] = [row, col].map(|index| (index as f32 + 0.5) * pixel);
        let (centre, radius) = discs[[y as usize / 8, x as usize / 8]];
        if (y % 8.0 - centre[0]).hypot(x % 8.0 - centre[1]) < radius { radius } else { 0.0 }
    });
    MaskedImage {
        name: format!("field {seed}"),
        image: radii.mapv(|radius| 100.0 * f32::from(radius > 0.0) + rng.random_range(0.0..30.0)),
        mask: Mask(radii.mapv(|radius| radius > 2.0)),
        pixel_size_um: Some(pixel.into()),
    }
}

fn recipe(networks: &[&str], steps: usize) -> MaskRecipe {
    let member = |name: &&str| Member { network: name.parse().unwrap(), weights: None };
    let mut recipe = MaskRecipe {
        networks: networks.iter().map(member).collect(),
        tile: TileSize { cols: 32, rows: 32 },
        filter: Filter { area: 0.0, width: 0.0 },
        ..MaskRecipe::default()
    };
    (recipe.training.min_steps, recipe.training.batch_size) = (steps, 4);
    recipe
}

fn fit(recipe: MaskRecipe, images: Vec<MaskedImage>) -> Result<MaskSegmenter> {
    let alike = vec![""; images.len()];
    MaskLearner::new(recipe, &Device::flex())?.fit(&Dataset::new(images, &alike, &alike)?, &Silent)
}

fn fields() -> Vec<MaskedImage> {
    vec![discs(0, [32.0; 2], 0.5), discs(1, [32.0; 2], 0.25)]
}

static TRAINED: LazyLock<MaskSegmenter> =
    LazyLock::new(|| fit(recipe(&["unet-small"], 150), fields()).unwrap());

fn iou(segmenter: &MaskSegmenter, field: &MaskedImage) -> Result<f64> {
    let images = field.image.view().insert_axis(Axis(0));
    let overlap =
        Overlap::new(&segmenter.segment_all(images, field.pixel_size_um)?[0], &field.mask);
    Ok(overlap.shared as f64 / overlap.union() as f64)
}

#[test]
fn size_is_learnt_and_holds_at_other_pixel_sizes_and_across_windows() -> Result<()> {
    for (size, pixel) in [([40.0, 23.0], 0.5), ([40.0, 40.0], 0.2), ([300.0, 17.0], 0.5)] {
        let iou = iou(&TRAINED, &discs(7, size, pixel))?;
        assert!(iou > 0.85, "{iou} on {size:?} at {pixel} µm");
    }
    // Without resampling, the small discs are as large as the wanted ones.
    let unscaled = MaskedImage { pixel_size_um: None, ..discs(7, [40.0, 40.0], 0.2) };
    assert!(iou(&TRAINED, &unscaled)? < iou(&TRAINED, &discs(7, [40.0, 40.0], 0.2))?);
    Ok(())
}

#[test]
fn a_saved_segmenter_gives_the_same_masks_whatever_the_gain() -> Result<()> {
    let mut file = ModelFile::new(SampleKind::Image);
    TRAINED.save(&mut file)?;
    let (loaded, image) = (MaskSegmenter::load(&file)?, discs(7, [24.0; 2], 0.5).image);
    assert_eq!((loaded.recipe(), loaded.pixel_size_um()), (TRAINED.recipe(), Some(0.5)));
    assert_eq!(loaded.segment((&image * 4.0).view())?, TRAINED.segment(image.view())?);
    Ok(())
}

#[test]
fn an_ensemble_marks_what_each_of_its_networks_marks() -> Result<()> {
    let image = discs(7, [24.0; 2], 0.5).image;
    let mask = |networks| -> Result<_> {
        let mut recipe = recipe(networks, 30);
        recipe.training.learning_rate = 2e-3;
        Ok(fit(recipe, fields())?.segment(image.view())?.0)
    };
    let (unet, segformer) = (mask(&["unet-small"])?, mask(&["segformer"])?);
    let both = mask(&["unet-small", "segformer"])?;
    assert_eq!(both, &unet & &segformer);
    assert!(both.iter().any(|&pixel| pixel) && both != unet && both != segformer);
    Ok(())
}

#[test]
fn blank_images_are_empty_and_bad_ones_are_refused() -> Result<()> {
    for size in [(0, 5), (1, 1), (40, 50)] {
        let mask = TRAINED.segment(Array2::from_elem(size, 7.0).view())?;
        assert_eq!(mask.0, Array2::from_elem(size, false));
    }
    let mut image = discs(7, [24.0; 2], 0.5).image;
    let error = TRAINED.segment_all(image.view().insert_axis(Axis(0)), Some(352.8)).unwrap_err();
    assert!(error.to_string().ends_with("check its pixel size"), "{error}");
    image[[3, 4]] = f32::NAN;
    assert!(TRAINED.segment(image.view()).unwrap_err().to_string().contains("not a finite"));
    Ok(())
}

#[test]
fn data_and_recipes_that_cannot_work_are_named() {
    let why = |spoil: fn(&mut MaskRecipe, &mut MaskedImage)| {
        let (mut recipe, mut field) = (recipe(&["unet-small"], 1), discs(0, [16.0, 32.0], 0.5));
        spoil(&mut recipe, &mut field);
        fit(recipe, vec![field]).unwrap_err().to_string()
    };
    for (error, words) in [
        (why(|_, field| field.mask.0.fill(false)), "hold no object"),
        (why(|_, field| field.mask.0.fill(true)), "no background"),
        (why(|recipe, _| recipe.filter.area = 500.0), "passes the recipe's filter"),
        (why(|_, field| field.mask.0.swap_axes(0, 1)), "field 0 has the size (32, 64), but"),
        (why(|recipe, _| recipe.subject = Subject::PhaseTraps), "expected one upright trap"),
        (why(|recipe, _| recipe.networks.clear()), "number of networks is 0"),
        (why(|recipe, _| recipe.networks[0].network = "vgg19".parse().unwrap()), "is vgg19"),
    ] {
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn every_builtin_recipe_fits_its_networks() -> Result<()> {
    for recipe in MaskRecipe::names().flat_map(MaskRecipe::builtin) {
        recipe.check()?;
        for Member { network, .. } in recipe.networks {
            let size = [recipe.tile.rows, recipe.tile.cols];
            let spec = crate::derived::spec(network.name(), 1, 2, &size);
            bactolens_models::Network::new(&spec, 0, &Device::flex())?;
        }
    }
    Ok(())
}
