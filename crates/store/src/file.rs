//! A model's sections and tensors, and their way to and from the disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ndarray::{ArrayD, ArrayViewD};
use serde_json::Value;

use crate::{Cause, SampleKind, Section, StoreError, encoding};

/// A part of a model that saves itself into a [`ModelFile`] and loads itself from one.
pub trait Stored: Sized {
    /// Adds this part's sections and tensors, and those of the parts that it wraps.
    fn save(&self, file: &mut ModelFile) -> bactolens_core::Result<()>;

    /// Rebuilds the part from what [`save`](Self::save) added.
    fn load(file: &ModelFile) -> bactolens_core::Result<Self>;
}

/// The contents of a model file, in memory.
#[derive(Clone, Debug)]
pub struct ModelFile {
    pub(crate) path: Option<PathBuf>,
    pub(crate) sample: SampleKind,
    pub(crate) sections: BTreeMap<String, Value>,
    pub(crate) tensors: BTreeMap<String, ArrayD<f32>>,
}

impl ModelFile {
    /// An empty model for one kind of sample.
    pub fn new(sample: SampleKind) -> Self {
        Self { path: None, sample, sections: BTreeMap::new(), tensors: BTreeMap::new() }
    }

    /// Reads a file and checks that it is as it was written.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        match File::open(path).map_err(Cause::Read).and_then(encoding::decode) {
            Ok(file) => Ok(Self { path: Some(path.to_owned()), ..file }),
            Err(cause) => Err(StoreError { path: Some(path.to_owned()), cause }),
        }
    }

    /// Reads the bytes of a file, such as one that is built into a program.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, StoreError> {
        encoding::decode(bytes).map_err(|cause| StoreError { path: None, cause })
    }

    /// Writes the whole file, or leaves `path` as it was. Makes missing folders.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), StoreError> {
        let path = path.as_ref();
        encoding::encode(self)
            .and_then(|bytes| replace(path, &bytes))
            .map_err(|error| StoreError { path: Some(path.to_owned()), cause: Cause::Write(error) })
    }

    /// The bytes that [`write`](Self::write) would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>, StoreError> {
        encoding::encode(self).map_err(|error| self.error(Cause::Write(error)))
    }

    /// What the model takes as one sample.
    pub fn sample(&self) -> SampleKind {
        self.sample
    }

    /// Adds a section. Fails if the file holds another value for it, or if the value could not be
    /// read back, as with a number that is not finite.
    pub fn put<T: Section>(&mut self, section: &T) -> Result<(), StoreError> {
        let mut value = serde_json::to_value(section).map_err(|error| self.invalid::<T>(error))?;
        T::deserialize(&value).map_err(|error| self.invalid::<T>(error))?;
        // Otherwise the bytes would depend on a feature of serde_json that any crate can turn on.
        value.sort_all_objects();
        if self.sections.get(T::NAME).is_some_and(|held| *held != value) {
            return Err(self.error(Cause::Duplicate(format!("section `{}`", T::NAME))));
        }
        self.sections.insert(T::NAME.to_owned(), value);
        Ok(())
    }

    /// The section of this type.
    pub fn get<T: Section>(&self) -> Result<T, StoreError> {
        let missing = || self.error(Cause::Missing(format!("section `{}`", T::NAME)));
        let value = self.sections.get(T::NAME).ok_or_else(missing)?;
        T::deserialize(value).map_err(|error| self.invalid::<T>(error))
    }

    /// Adds the tensor `part.name`. Fails if the file already holds it.
    pub fn put_tensor(
        &mut self,
        part: &str,
        name: &str,
        values: ArrayD<f32>,
    ) -> Result<(), StoreError> {
        let name = format!("{part}.{name}");
        if self.tensors.contains_key(&name) {
            return Err(self.error(Cause::Duplicate(format!("tensor `{name}`"))));
        }
        self.tensors.insert(name, values);
        Ok(())
    }

    /// The tensor `part.name`, which must have this shape.
    pub fn tensor(
        &self,
        part: &str,
        name: &str,
        shape: &[usize],
    ) -> Result<ArrayViewD<'_, f32>, StoreError> {
        let name = format!("{part}.{name}");
        match self.tensors.get(&name) {
            Some(values) if values.shape() == shape => Ok(values.view()),
            Some(values) => {
                let (found, expected) = (values.shape().to_vec(), shape.to_vec());
                Err(self.error(Cause::Shape { name, found, expected }))
            }
            None => Err(self.error(Cause::Missing(format!("tensor `{name}`")))),
        }
    }

    /// The tensors of one part in sorted order, named without the part.
    pub fn tensors(&self, part: &str) -> impl Iterator<Item = (&str, ArrayViewD<'_, f32>)> {
        self.tensors.iter().filter_map(move |(name, values)| {
            Some((name.strip_prefix(part)?.strip_prefix('.')?, values.view()))
        })
    }

    /// The error, naming this file, for a section whose value cannot be used.
    pub fn invalid<T: Section>(&self, problem: impl ToString) -> StoreError {
        self.error(Cause::Section { name: T::NAME, problem: problem.to_string() })
    }

    fn error(&self, cause: Cause) -> StoreError {
        StoreError { path: self.path.clone(), cause }
    }
}

/// Writes beside `path` and renames, so that no reader ever sees a part of the file.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    // Opened as any other file is: tempfile's own files are for their owner alone.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
