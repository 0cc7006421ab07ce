//! Networks that turn the channels of an image into maps of its size.
//!
//! They are trained on [`Tiles`], which a [`Cut`] takes from larger images, and run over an image
//! of any size by [`maps`], or by [`each_window`] where it is too large to hold.
//!
//! ```
//! use bactolens_core::Silent;
//! use bactolens_models::dense::{Tiles, maps};
//! use bactolens_models::training::{Example, Maps, Target, Trainer, Training};
//! use bactolens_models::{DeviceChoice, Network, NetworkSpec};
//! use ndarray::Array3;
//! use rand::RngExt;
//!
//! // One map, which is to be twice the one channel.
//! let tiles = Tiles::new(8, &"doubling", |_, rng| {
//!     let input = Array3::from_elem((1, 32, 32), rng.random::<f32>());
//!     let wanted = Maps { values: 2.0 * &input, weights: Array3::ones((1, 32, 32)), logistic: 0 };
//!     Ok(Example { input: input.into_dyn(), target: Target::Maps(wanted) })
//! });
//! let start = Network::new(&NetworkSpec::new("unet-fast".parse()?, 1, 1), 0, &DeviceChoice::Cpu.open()?)?;
//! let trainer = Trainer::new(Training { epochs: 3, ..Training::default() });
//! let network = trainer.fit(start, &tiles, None, &Silent)?.network;
//! assert_eq!(maps(&network, Array3::zeros((1, 70, 900)).view())?.dim(), (1, 70, 900));
//! # Ok::<(), bactolens_core::Error>(())
//! ```

mod cut;
mod lighting;
mod run;
mod tiles;
pub(crate) mod windows;

pub use cut::Cut;
pub use lighting::Lighting;
pub use run::{each_window, each_window_turned, forward, maps};
pub use tiles::Tiles;
