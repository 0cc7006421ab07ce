//! What a network learns from.

use ndarray::{Array2, Array3, ArrayD};
use rand_chacha::ChaCha8Rng;

/// One input and the answer that is wanted for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// Ready for the network: (channel, space…). All examples have one shape.
    pub input: ArrayD<f32>,
    /// The answer. All examples have one kind.
    pub target: Target,
}

/// The answer that is wanted for an input.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    /// The index of its class, learnt by cross-entropy.
    Class(usize),
    /// The class of each pixel (row, column), learnt by the mean cross-entropy.
    Pixels(Array2<usize>),
    /// A value in each of the network's maps for each pixel.
    Maps(Maps),
}

/// The values that a network's maps should have. The loss is the sum over the maps of the mean over
/// the pixels of weight times error.
#[derive(Clone, Debug, PartialEq)]
pub struct Maps {
    /// (map, row, column).
    pub values: Array3<f32>,
    /// Of the same shape; 0 where any value will do.
    pub weights: Array3<f32>,
    /// So many of the first maps are probabilities, whose log odds the network learns by
    /// cross-entropy. It learns the others as they are, by the squared error.
    pub logistic: usize,
}

/// Examples that are made on demand, on any thread.
pub trait Examples: Sync {
    /// The number of examples in an epoch.
    fn count(&self) -> usize;

    /// Makes one example, taking all that is random in it from `rng`.
    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> bactolens_core::Result<Example>;

    /// Whether an example depends on the generator, as with random crops and augmentation. If not,
    /// a frozen base describes each only once.
    fn vary(&self) -> bool;

    /// A digest of all that decides the examples, by which a run knows its own checkpoint.
    fn fingerprint(&self) -> [u8; 32];
}

/// Examples that are held in memory, and are the same in every epoch.
impl Examples for Vec<Example> {
    fn count(&self) -> usize {
        self.len()
    }

    fn example(&self, index: usize, _: &mut ChaCha8Rng) -> bactolens_core::Result<Example> {
        Ok(self[index].clone())
    }

    fn vary(&self) -> bool {
        false
    }

    fn fingerprint(&self) -> [u8; 32] {
        let mut digest = super::Fingerprint::default();
        for Example { input, target } in self {
            digest.array(input.view());
            match target {
                Target::Class(class) => digest.value(class),
                Target::Pixels(classes) => digest.array(classes.view()),
                Target::Maps(Maps { values, weights, logistic }) => {
                    digest.value(logistic);
                    [values, weights].into_iter().for_each(|maps| digest.array(maps.view()));
                }
            }
        }
        digest.finish()
    }
}
