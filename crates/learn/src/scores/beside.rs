//! Serialises an estimate as a plain number, with `NAME_interval` beside it.

use serde::Serializer;
use serde::ser::SerializeMap;

use super::Estimate;

macro_rules! fields {
    ($($name:ident),*) => {$(
        pub(super) fn $name<S: Serializer>(
            estimate: &(impl Copy + Into<Option<Estimate>>),
            serializer: S,
        ) -> Result<S::Ok, S::Error> {
            let estimate: Option<Estimate> = (*estimate).into();
            let mut map = serializer.serialize_map(Some(2))?;
            map.serialize_entry(stringify!($name), &estimate.map(|e| e.value))?;
            let interval = estimate.map(|e| [e.low, e.high]);
            map.serialize_entry(concat!(stringify!($name), "_interval"), &interval)?;
            map.end()
        }
    )*};
}

fields!(accuracy, answered_accuracy, unknown_share, calibration_error);
fields!(precision, recall, specificity, auc, macro_precision, macro_recall, micro_auc, iou);
