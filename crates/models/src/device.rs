//! Choosing where networks run, and in what precision.

use std::fmt;
use std::str::FromStr;

#[cfg(any(feature = "cuda", feature = "wgpu"))]
use burn::tensor::DeviceType;
use burn::tensor::{Device, FloatDType};
use serde::{Deserialize, Serialize};

use crate::ModelError;

/// Where networks run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceChoice {
    /// CUDA if it can be used, else a real card through wgpu, else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The best adapter of Vulkan, Metal or DirectX 12, even if that is a software rasteriser.
    Wgpu,
    /// The first NVIDIA card.
    Cuda,
}

impl DeviceChoice {
    /// Every choice.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Cpu, Self::Wgpu, Self::Cuda];

    /// The name by which the choice is parsed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Wgpu => "wgpu",
            Self::Cuda => "cuda",
        }
    }

    /// What `Auto` stands for on this machine; any other choice is itself.
    pub fn resolve(self) -> Self {
        match self {
            Self::Auto if cuda().is_ok() => Self::Cuda,
            Self::Auto if wgpu(Adapters::Cards).is_ok() => Self::Wgpu,
            Self::Auto => Self::Cpu,
            named => named,
        }
    }

    /// The device. One that was named and is absent is an error: nothing stands in for it.
    pub fn open(self) -> Result<Device, ModelError> {
        let device = match self.resolve() {
            Self::Auto | Self::Cpu => Ok(Device::flex()),
            Self::Wgpu => wgpu(Adapters::Any),
            Self::Cuda => cuda(),
        };
        device.map_err(|problem| ModelError::Device { device: self, problem: problem.to_owned() })
    }
}

impl FromStr for DeviceChoice {
    type Err = ModelError;

    fn from_str(name: &str) -> Result<Self, ModelError> {
        let known = Self::ALL.into_iter().find(|choice| choice.name() == name);
        known.ok_or_else(|| ModelError::UnknownDevice(name.to_owned()))
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Whether a software rasteriser will do.
#[derive(PartialEq)]
enum Adapters {
    Cards,
    Any,
}

#[cfg(feature = "wgpu")]
fn wgpu(adapters: Adapters) -> Result<Device, &'static str> {
    use burn::tensor::DeviceKind::{Cpu, DiscreteGpu, IntegratedGpu, VirtualGpu};

    // Listing adapters is safe where there is none; using one that is absent panics.
    let present = Device::enumerate(DeviceType::Wgpu).into_vec();
    let software = (adapters == Adapters::Any).then_some(Cpu);
    let ranked = [DiscreteGpu(0), IntegratedGpu(0), VirtualGpu(0)].into_iter().chain(software);
    let best = ranked.map(Device::wgpu).find(|device| present.contains(device));
    best.ok_or("no Vulkan, Metal or DirectX 12 adapter was found, so check the card's driver")
}

#[cfg(not(feature = "wgpu"))]
fn wgpu(_: Adapters) -> Result<Device, &'static str> {
    Err("this build lacks it, so build with `--features wgpu`")
}

#[cfg(feature = "cuda")]
fn cuda() -> Result<Device, &'static str> {
    // Listing looks for the driver first; `Device::cuda` does not, and panics at first use.
    let first = Device::enumerate(DeviceType::Cuda).into_vec().into_iter().next();
    first.ok_or("no NVIDIA card was found, so check its driver with `nvidia-smi`")
}

#[cfg(not(feature = "cuda"))]
fn cuda() -> Result<Device, &'static str> {
    Err("this build lacks it, so build with `--features cuda`")
}

/// The floating-point type of a network's arithmetic. Its parameters, inputs and outputs are 32-bit
/// in either case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// 16 bits on a card that has them, and 32 elsewhere.
    #[default]
    Auto,
    /// 32 bits.
    Full,
}

impl Precision {
    /// The type to compute in on `device`.
    pub(crate) fn dtype(self, device: &Device) -> FloatDType {
        // Gradients underflow in f16, which is the more exact of the two for inference.
        let half = if device.is_autodiff() { FloatDType::BF16 } else { FloatDType::F16 };
        let on_card = device.clone().without_autodiff() != Device::flex();
        if self == Self::Auto && on_card && device.supports_dtype(half) {
            half
        } else {
            FloatDType::F32
        }
    }
}
