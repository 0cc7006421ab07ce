//! Writes a network as ONNX.

mod lower;
mod proto;

use std::path::Path;

use prost::Message;
use serde::Serialize;

use crate::graph::{Op, Value};
use crate::{ModelError, Network, Normalisation, Task};
use lower::Nodes;
use proto::{Dimension, Graph, Model, OperatorSet, Property, ValueInfo};

/// The first operator set with layer normalisation, and the file format that came with it.
const OPERATOR_SET: i64 = 17;
const IR_VERSION: i64 = 8;
/// The most that readers of protocol buffers take.
const MAX_BYTES: usize = i32::MAX as usize;
const INPUT: &str = "input";
const OUTPUT: &str = "logits";

impl Network {
    /// Writes [`forward`](Self::forward) for inference as one ONNX file, from `input` to `logits`.
    ///
    /// The batch is of any size, and so are the spatial axes unless the network flattens its last
    /// map. The metadata hold JSON under `network` (the spec), `classes` and `preprocessing`, which
    /// should say all that is needed to make the input.
    pub fn export_onnx(
        &self,
        path: &Path,
        classes: &[String],
        preprocessing: &impl Serialize,
    ) -> Result<(), ModelError> {
        let spec = self.spec();
        if classes.len() != spec.classes {
            let problem = format!("{} class names; expected {}", classes.len(), spec.classes);
            return Err(ModelError::Export { network: spec.architecture, problem });
        }
        let mut nodes = Nodes::default();
        self.lower(&mut nodes, INPUT, "")?;
        self.write_onnx(path, nodes, classes, preprocessing)
    }

    /// Adds the network's steps on the value `x`, with `prefix` before the names of its tensors.
    /// Gives the name of its logits.
    fn lower(&self, nodes: &mut Nodes, x: &str, prefix: &str) -> Result<String, ModelError> {
        let shapes = self.shapes(Value::INPUT, self.graph.output(), &self.spec().batch_shape(1))?;
        let (first, mut names) = (nodes.node.len(), vec![x.to_owned()]);
        for step in &self.graph.steps {
            let inputs: Vec<_> = step.inputs.iter().map(|input| &*names[input.0]).collect();
            let shapes: Vec<_> = step.inputs.iter().map(|input| &shapes[input.0][..]).collect();
            names.push(nodes.step(step, &inputs, &shapes));
        }
        let tensors = self.tensors();
        let inputs = nodes.node[first..].iter_mut().flat_map(|node| &mut node.input);
        inputs
            .filter(|name| tensors.contains_key(*name))
            .for_each(|name| name.insert_str(0, prefix));
        for (name, values) in tensors {
            nodes.initialise(format!("{prefix}{name}"), values.view());
        }
        Ok(names.pop().unwrap_or_default())
    }

    /// Writes `nodes`, which take what this network takes and end in logits for `classes`.
    fn write_onnx(
        &self,
        path: &Path,
        mut nodes: Nodes,
        classes: &[String],
        preprocessing: &impl Serialize,
    ) -> Result<(), ModelError> {
        let spec = self.spec();
        let refuse = |problem| ModelError::Export { network: spec.architecture, problem };
        // A slip in the order of arguments must not cost the trained model.
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            return Err(refuse(format!(
                "the output is {}; expected a name in .onnx",
                path.display()
            )));
        }
        let properties = [
            ("network", serde_json::to_string(spec)),
            ("classes", serde_json::to_string(classes)),
            ("preprocessing", serde_json::to_string(preprocessing)),
        ];
        let properties = properties.into_iter().map(|(key, value)| match value {
            Ok(value) => Ok(Property { key: key.to_owned(), value }),
            Err(error) => Err(refuse(format!("its {key} is not JSON ({error})"))),
        });
        // The last node gives the result, which nothing else reads.
        if let Some(last) = nodes.node.last_mut() {
            last.output = OUTPUT.to_owned();
        }
        let space = self.onnx_space();
        let axes = |channels, space: &[Dimension]| {
            [&[Dimension::free("batch"), Dimension::fixed(channels)], space].concat()
        };
        let cells = ["cell_rows", "cell_columns"].map(Dimension::free);
        let scored = match spec.architecture.task() {
            Task::Classification => &[][..],
            Task::Segmentation => &space,
            Task::Detection => &cells,
        };
        let model = Model {
            ir_version: IR_VERSION,
            producer_name: "bactolens".to_owned(),
            producer_version: env!("CARGO_PKG_VERSION").to_owned(),
            metadata_props: properties.collect::<Result<_, _>>()?,
            graph: Graph {
                name: spec.architecture.to_string(),
                node: nodes.node,
                initializer: nodes.initializer,
                input: ValueInfo::floats(INPUT, axes(spec.channels, &space)),
                output: ValueInfo::floats(OUTPUT, axes(classes.len(), scored)),
            },
            opset_import: OperatorSet { version: OPERATOR_SET },
        };
        match model.encoded_len() {
            ..=MAX_BYTES => std::fs::write(path, model.encode_to_vec())
                .map_err(|cause| ModelError::Write { path: path.to_owned(), cause }),
            length => Err(refuse(format!("it has {length} bytes; ONNX holds at most {MAX_BYTES}"))),
        }
    }

    /// The spatial axes of the input: free, unless some step is written for one size.
    fn onnx_space(&self) -> Vec<Dimension> {
        let size = &self.spec().size;
        let mut larger = self.spec().batch_shape(1);
        larger[2..].iter_mut().for_each(|length| *length *= 4);
        let pools = self.graph.steps.iter().any(|step| matches!(step.op, Op::AdaptiveAvgPool(_)));
        if pools || self.shapes(Value::INPUT, self.graph.output(), &larger).is_err() {
            return size.iter().copied().map(Dimension::fixed).collect();
        }
        ["frames", "rows", "columns"][3 - size.len()..]
            .iter()
            .copied()
            .map(Dimension::free)
            .collect()
    }
}

/// Writes the AND of some segmenters of one channel and two classes, of which there is at least
/// one. The input is from 0 to 1, and the one logit is the lowest of their log odds of an object.
pub(crate) fn export_agreement(
    networks: &[Network],
    path: &Path,
    preprocessing: &impl Serialize,
) -> Result<(), ModelError> {
    let (mut nodes, mut odds) = (Nodes::default(), Vec::new());
    for (index, network) in networks.iter().enumerate() {
        let Normalisation { mean, std } = network.spec().architecture.normalisation(1);
        let x = nodes.by_scalar("Sub", INPUT, mean[0]);
        let x = nodes.by_scalar("Div", &x, std[0]);
        let logits = network.lower(&mut nodes, &x, &format!("{index}."))?;
        let [background, object] = [0, 1].map(|class| nodes.slice(&logits, 1, class, class + 1));
        odds.push(nodes.plain("Sub", &[&object, &background]));
    }
    nodes.plain("Min", &Vec::from_iter(odds.iter().map(String::as_str)));
    networks[0].write_onnx(path, nodes, &["object".to_owned()], preprocessing)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use burn::tensor::Device;

    use super::*;
    use crate::NetworkSpec;

    fn exported(name: &str) -> (Network, Model) {
        let spec = NetworkSpec::new(name.parse().unwrap(), 1, 2);
        let network = Network::new(&spec, 0, &Device::flex()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.onnx");
        let classes = ["E. \"coli\"".to_owned(), "µ".to_owned()];
        network.export_onnx(&path, &classes, &serde_json::json!({"mean": 0.5})).unwrap();
        (network, Model::decode(&*std::fs::read(path).unwrap()).unwrap())
    }

    #[test]
    fn the_file_holds_the_metadata_and_the_weights() {
        let (network, model) = exported("turra-cnn");
        let metadata: Vec<_> = model.metadata_props.iter().map(|p| (&*p.key, &*p.value)).collect();
        let spec = r#"{"architecture":"turra-cnn","channels":1,"classes":2,"size":[125]}"#;
        let classes = r#"["E. \"coli\"","µ"]"#;
        let preprocessing = ("preprocessing", r#"{"mean":0.5}"#);
        assert_eq!(metadata, [("network", spec), ("classes", classes), preprocessing]);
        let weight = model.graph.initializer.iter().find(|t| t.name == "conv1.weight").unwrap();
        assert_eq!(weight.dims, [32, 1, 5]);
        assert_eq!(
            weight.raw_data[4..8],
            network.tensors()["conv1.weight"][[0, 0, 1]].to_le_bytes()
        );
    }

    #[test]
    fn every_value_is_made_once_and_then_used() {
        for name in ["r2plus1d-small", "segformer", "turra-cnn", "mobilenetv2"] {
            let graph = exported(name).1.graph;
            let mut made: BTreeSet<_> = graph.initializer.iter().map(|t| &*t.name).collect();
            made.extend([INPUT, ""]);
            let mut used = BTreeSet::from([OUTPUT, ""]);
            for node in &graph.node {
                assert!(node.input.iter().all(|input| made.contains(&**input)), "{name}: {node:?}");
                assert!(made.insert(&node.output), "{name}: {node:?}");
                used.extend(node.input.iter().map(String::as_str));
            }
            assert_eq!(made, used, "{name}");
        }
    }

    #[test]
    fn only_networks_that_flatten_fix_their_size() {
        let last = |name| exported(name).1.graph.input.kind.tensor_type.shape.dim.pop().unwrap();
        assert_eq!(last("turra-cnn"), Dimension::fixed(125));
        assert_eq!(last("r2plus1d-small"), Dimension::free("columns"));
    }

    #[test]
    fn a_wrong_file_name_or_number_of_classes_writes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.onnx");
        let error = exported("turra-cnn").0.export_onnx(&path, &["one".into()], &()).unwrap_err();
        assert_eq!(error.to_string(), "cannot export turra-cnn: 1 class names; expected 2");
        let (model, classes) = (folder.path().join("model.safetensors"), ["a".into(), "b".into()]);
        let error = exported("turra-cnn").0.export_onnx(&model, &classes, &()).unwrap_err();
        assert!(error.to_string().ends_with("expected a name in .onnx"), "{error}");
        assert!(!path.exists() && !model.exists());
    }
}
