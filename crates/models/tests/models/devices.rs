//! The choice of a device, and wgpu against the CPU.

use bactolens_models::DeviceChoice;

#[test]
fn choices_parse_and_an_unknown_one_lists_them() {
    for choice in DeviceChoice::ALL {
        assert_eq!(choice.to_string().parse::<DeviceChoice>().unwrap(), choice);
        assert_eq!(serde_json::to_value(choice).unwrap(), choice.name());
    }
    let error = "tpu".parse::<DeviceChoice>().unwrap_err().to_string();
    assert!(error.contains("`tpu`") && error.contains("auto, cpu, wgpu or cuda"), "{error}");
}

#[test]
#[cfg(not(any(feature = "cuda", feature = "wgpu")))]
fn without_the_features_auto_is_the_cpu_and_a_card_is_an_error() {
    assert_eq!(DeviceChoice::Auto.open().unwrap(), burn::tensor::Device::flex());
    for choice in [DeviceChoice::Cuda, DeviceChoice::Wgpu] {
        let error = choice.open().unwrap_err().to_string();
        assert!(error.contains(&format!("--features {choice}")), "{error}");
    }
}

/// These need an adapter, and fail without one. Mesa's software Vulkan will do.
#[cfg(feature = "wgpu")]
mod wgpu {
    use bactolens_models::{DeviceChoice, Network, NetworkSpec, Precision};
    use bactolens_store::{ModelFile, SampleKind, Stored};
    use burn::module::Module;
    use burn::tensor::{Device, DeviceKind};

    use crate::derived::{derived, error, logits, spec, step, values};

    fn card() -> Device {
        DeviceChoice::Wgpu.open().unwrap()
    }

    fn video() -> NetworkSpec {
        spec("r2plus1d-small", 1, 3, &[4, 20, 12])
    }

    fn assert_agrees(spec: &NetworkSpec) {
        let expected = values(logits(&derived(spec, 2.0, &Device::flex()), 2));
        for (precision, tolerance) in [(Precision::Full, 1e-3), (Precision::Auto, 5e-2)] {
            let network = derived(spec, 2.0, &card()).with_precision(precision);
            let error = error(&values(logits(&network, 2)), &expected);
            println!("{} in {precision:?} precision: {error:e}", spec.architecture);
            assert!(error < tolerance, "{spec:?} in {precision:?} precision is off by {error}");
        }
    }

    #[test]
    fn an_image_network_agrees_with_the_cpu() {
        assert_agrees(&spec("resnet18", 1, 3, &[37, 22]));
    }

    #[test]
    fn a_video_network_agrees_with_the_cpu() {
        assert_agrees(&video());
    }

    #[test]
    fn a_spectral_network_agrees_with_the_cpu() {
        assert_agrees(&spec("turra-cnn", 1, 3, &[21]));
    }

    #[test]
    fn a_training_step_agrees_with_the_cpu_and_its_model_loads_there() {
        let train = |device: Device| {
            let network =
                derived(&video(), 2.0, &device.autodiff()).with_precision(Precision::Full);
            (step(&network, 3), network.valid())
        };
        let ((expected_loss, expected), reference) = train(Device::flex());
        let ((loss, gradients), network) = train(card());
        assert!(error(&[loss], &[expected_loss]) < 1e-3);
        for (name, expected) in &expected {
            let error = error(gradients[name].as_slice().unwrap(), expected.as_slice().unwrap());
            println!("the gradient of {name}: {error:e}");
            assert!(error < 1e-3, "the gradient of {name} is off by {error}");
        }

        let mut file = ModelFile::new(SampleKind::TrapMovie);
        network.save(&mut file).unwrap();
        let loaded = Network::load(&file).unwrap();
        assert!(error(&values(logits(&loaded, 2)), &values(logits(&reference, 2))) < 1e-3);
    }

    #[test]
    fn auto_takes_a_card_and_never_a_software_rasteriser() {
        let software = card() == Device::wgpu(DeviceKind::Cpu);
        assert_eq!(DeviceChoice::Auto.resolve() == DeviceChoice::Cpu, software);
    }
}
