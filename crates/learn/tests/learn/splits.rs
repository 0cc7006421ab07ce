use std::collections::BTreeSet;

use bactolens_core::{Dataset, Samples};
use bactolens_learn::{Grouping, Groups, LearnError, Origin, Split, hold_out, k_fold};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_noted, labelled};

fn of(values: &[usize], part: &[usize]) -> BTreeSet<usize> {
    part.iter().map(|&index| values[index]).collect()
}

/// Checks that the parts share no group and leave out no sample; returns the classes not trained on.
fn untrained(data: &Dataset<usize>, split: &Split) -> Vec<usize> {
    assert!(of(data.groups(), &split.train).is_disjoint(&of(data.groups(), &split.test)));
    assert!(!split.train.is_empty() && !split.test.is_empty());
    assert_eq!(split.train.len() + split.test.len(), data.count());
    let trained = of(data.labels(), &split.train);
    (0..data.classes().len()).filter(|class| !trained.contains(class)).collect()
}

fn groups_of(data: &Dataset<usize>, class: usize) -> BTreeSet<usize> {
    let members: Vec<_> = (0..data.count()).filter(|&i| data.labels()[i] == class).collect();
    of(data.groups(), &members)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn a_hold_out_trains_on_every_class_whenever_a_group_can_be_spared(
        pairs in prop::collection::vec((0..5usize, 0..6usize), 1..30),
        seed: u64,
    ) {
        let data = labelled(pairs);
        let needed = |group: &usize| {
            (0..data.classes().len()).any(|class| groups_of(&data, class) == [*group].into())
        };
        match hold_out(&data, 0.2, seed) {
            Ok(split) => {
                prop_assert!(untrained(&data, &split).is_empty());
                let all_tested = of(data.labels(), &split.test).len() == data.classes().len();
                prop_assert_eq!(split.notes.is_empty(), all_tested);
                prop_assert_eq!(Ok(split), hold_out(&data, 0.2, seed));
            }
            Err(_) => prop_assert!(data.groups().iter().all(needed)),
        }
    }

    #[test]
    fn folds_test_each_sample_once_and_lose_a_class_only_if_every_choice_would(
        pairs in prop::collection::vec((0..5usize, 0..6usize), 8..30),
        folds in 2..5usize,
        seed: u64,
    ) {
        let data = labelled(pairs);
        let spread: Vec<_> = (0..data.classes().len()).map(|c| groups_of(&data, c)).collect();
        prop_assume!(spread.iter().any(|groups| groups.len() > 1));
        let splits = k_fold(&data, folds, seed).unwrap();
        let mut tested: Vec<usize> = splits.iter().flat_map(|split| split.test.clone()).collect();
        tested.sort_unstable();
        prop_assert!(tested.into_iter().eq(0..data.count()));

        let keeps_classes = |choice: usize| {
            let fold = |&group: &usize| choice / folds.pow(group as u32) % folds;
            let mut splittable = spread.iter().filter(|groups| groups.len() > 1);
            splittable.all(|groups| groups.iter().map(fold).min() != groups.iter().map(fold).max())
        };
        for split in &splits {
            for class in untrained(&data, split) {
                assert_noted(&split.notes, &data.classes()[class]);
                prop_assert!(spread[class].len() == 1 || !(0..folds.pow(6)).any(keeps_classes));
            }
        }
    }
}

#[test]
fn classes_keep_their_proportions_and_the_seed_chooses_the_samples() {
    let data = labelled((0..100_000).map(|index| (usize::from(index % 10 == 0), index / 2)));
    let held = hold_out(&data, 0.2, 1).unwrap();
    assert_ne!(held, hold_out(&data, 0.2, 2).unwrap());
    for split in k_fold(&data, 5, 1).unwrap().iter().chain([&held]) {
        let rare: usize = split.test.iter().map(|&index| data.labels()[index]).sum();
        assert!(rare.abs_diff(2000) <= 40, "{rare}");
        assert!(split.test.len().abs_diff(20_000) <= 400, "{}", split.test.len());
    }
}

#[test]
fn experiments_of_one_species_each_are_held_out_one_per_species() {
    let data = labelled((0..210).map(|index| (index % 7, index % 21)));
    let split = hold_out(&data, 0.2, 0).unwrap();
    assert_eq!((of(data.labels(), &split.test).len(), split.test.len()), (7, 70));
}

#[test]
fn what_cannot_be_split_is_said() {
    let one_group = labelled([(0, 0), (1, 0), (0, 0)]);
    assert_eq!(k_fold(&one_group, 5, 0), Err(LearnError::TooFewGroups(1)));
    let confounded = labelled([(0, 0), (0, 0), (1, 1), (1, 1)]);
    assert_eq!(k_fold(&confounded, 5, 0), Err(LearnError::Confounded("c0, c1".into())));
    assert_eq!(hold_out(&confounded, 0.2, 0), Err(LearnError::Confounded("c0, c1".into())));
    assert_eq!(hold_out(&confounded, 0.0, 0), Err(LearnError::Share(0.0)));
    assert_eq!(k_fold(&confounded, 1, 0), Err(LearnError::Folds(1)));

    let notes =
        hold_out(&labelled([(0, 0), (0, 1), (1, 0), (2, 0), (2, 0)]), 0.2, 0).unwrap().notes;
    assert_noted(&notes, "only one sample: c1.");
    assert_noted(&notes, "only one group: c2.");
}

#[test]
fn the_widest_origin_of_which_there_are_several_is_the_group() {
    let choose = |rows: [[&str; 4]; 3]| {
        let origins = rows.map(|row| {
            let [group, experiment, position, source_file] =
                row.map(|name| (!name.is_empty()).then(|| name.to_owned()));
            Origin { group, experiment, position, source_file }
        });
        let Groups { by, names } = Groups::choose(&origins);
        (by, names.join("|"))
    };
    let by_column = choose([["x", "a", "", ""], ["", "b", "", ""], ["", "c", "", ""]]);
    assert_eq!(by_column, (Grouping::Group, "x||".into()));
    let by_experiment = choose([["", "a", "0", "f"], ["", "a", "1", "g"], ["", "b", "0", "h"]]);
    assert_eq!(by_experiment, (Grouping::Experiment, "a|a|b".into()));
    let by_position = choose([["x", "a", "0", "f"], ["x", "a", "1", "g"], ["x", "a", "0", "h"]]);
    assert_eq!(by_position, (Grouping::Position, "0|1|0".into()));
    let by_file = choose([["", "", "", "f"], ["", "", "", "g"], ["", "", "", "g"]]);
    assert_eq!(by_file, (Grouping::SourceFile, "f|g|g".into()));
    assert_eq!(choose([["", "a", "0", "f"]; 3]), (Grouping::Sample, "0|1|2".into()));
}
