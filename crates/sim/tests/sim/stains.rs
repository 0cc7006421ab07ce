use bactolens_core::Stack;
use bactolens_sim::chip::{DYES, Experiment, Label, Settings, Species};
use ndarray::s;

use crate::{pixels, small};

#[test]
fn each_species_glows_in_its_own_dyes_where_the_offsets_say() {
    let settings = Settings { traps: 7, frames: 20, empty_share: 0.0, mixed_share: 0.0, ..small() };
    let experiment = Experiment::new(Settings { max_tilt_deg: 0.0, ..settings }, 3).unwrap();
    let (stains, truth) = (experiment.stains(0).unwrap(), experiment.truth(0).unwrap());
    assert_eq!(stains.info().channel_names, DYES);
    let images = [0, 1, 2, 3].map(|dye| pixels(&stains, 0, dye));
    for trap in &truth.traps {
        let glow = [0, 1, 2, 3].map(|dye| {
            let top = trap.closed_end + truth.drift[19] + truth.stain_offsets[dye];
            let (x, y) = (top.x as usize, top.y as usize);
            let strip = |x: usize| images[dye].slice(s![y..y + 40, x - 2..x + 3]).mean().unwrap();
            strip(x) - strip(x + 22)
        });
        let brightest = glow.into_iter().fold(0.0, f64::max);
        let lit = DYES.into_iter().zip(glow).filter(|(_, glow)| *glow > 0.2 * brightest);
        let expected = match trap.label {
            Label::Species(Species::EColi) => "Cy3",
            Label::Species(Species::KPneumoniae) => "Cy3 Cy5",
            Label::Species(Species::PAeruginosa) => "Alexa488 TxR",
            Label::Species(Species::EFaecalis) => "Alexa488 Cy5",
            Label::Species(Species::ABaumannii) => "Alexa488 Cy3",
            Label::Species(Species::PMirabilis) => "Alexa488",
            _ => "TxR Cy5",
        };
        assert_eq!(Vec::from_iter(lit.map(|(dye, _)| dye)).join(" "), expected, "{glow:?}");
    }
}

#[test]
fn a_drug_slows_all_but_the_resistant_at_the_treated_positions() {
    let species = vec![Species::EColi, Species::SAureus];
    let plain = Settings { positions: 2, species, mixed_share: 0.0, ..Settings::default() };
    let drugged = Settings { treated: vec![1], resistant: vec![Species::SAureus], ..plain.clone() };
    let [plain, drugged] = [plain, drugged].map(|settings| Experiment::new(settings, 2).unwrap());
    assert_eq!(plain.truth(0).unwrap(), drugged.truth(0).unwrap());
    for (species, kept) in [(Species::EColi, 0.4), (Species::SAureus, 1.0)] {
        let [before, after] = [&plain, &drugged].map(|experiment| {
            let traps = experiment.truth(1).unwrap().traps.into_iter();
            let own = traps.filter(|trap| trap.label == Label::Species(species));
            own.map(|trap| trap.rates_per_h[34]).sum::<f64>()
        });
        assert!((after / before - kept).abs() < 0.03, "{species}: {}", after / before);
    }
}
