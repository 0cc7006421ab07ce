//! Which dyes stain which species.

use super::channels::dye_key;
use super::{Label, StainError};

/// The codes of Kandavalli et al. (2022), whose experiments Hallström et al. use.
const PAPER_DYES: [&str; 4] = ["Alexa488", "Cy3", "Cy5", "TxR"];
const PAPER_CODES: [(&str, &[usize]); 7] = [
    ("E. coli", &[1]),
    ("K. pneumoniae", &[1, 2]),
    ("P. aeruginosa", &[0, 3]),
    ("E. faecalis", &[0, 2]),
    ("A. baumannii", &[0, 1]),
    ("P. mirabilis", &[0]),
    ("S. aureus", &[2, 3]),
];

/// One species and its stain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Code {
    pub species: String,
    /// Indices into the table's dyes, in order.
    pub dyes: Vec<usize>,
    pub expected: bool,
}

/// The dyes of each species. The default is that of the paper's experiments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StainTable {
    pub(super) dyes: Vec<String>,
    pub(super) codes: Vec<Code>,
}

impl Default for StainTable {
    fn default() -> Self {
        let code = |(species, dyes): (&str, &[usize])| Code {
            species: species.to_owned(),
            dyes: dyes.to_vec(),
            expected: true,
        };
        Self { dyes: PAPER_DYES.map(str::to_owned).into(), codes: PAPER_CODES.map(code).into() }
    }
}

impl StainTable {
    /// A table of species, each with the names of its dyes. All are expected.
    ///
    /// Fails if a species is repeated or has no dye, or if two have the same dyes.
    pub fn new<'a>(
        rows: impl IntoIterator<Item = (&'a str, Vec<&'a str>)>,
    ) -> Result<Self, StainError> {
        let mut table = Self { dyes: Vec::new(), codes: Vec::new() };
        for (species, names) in rows {
            let mut dyes: Vec<usize> = names.into_iter().map(|name| table.add_dye(name)).collect();
            dyes.sort_unstable();
            dyes.dedup();
            let code = Code { species: species.to_owned(), dyes, expected: true };
            table.check(&code)?;
            table.codes.push(code);
        }
        if table.codes.is_empty() { Err(StainError::NoSpecies) } else { Ok(table) }
    }

    fn add_dye(&mut self, name: &str) -> usize {
        self.dyes.iter().position(|dye| dye_key(dye) == dye_key(name)).unwrap_or_else(|| {
            self.dyes.push(name.to_owned());
            self.dyes.len() - 1
        })
    }

    fn check(&self, code: &Code) -> Result<(), StainError> {
        let species = code.species.clone();
        if [Label::Mixed, Label::Empty].iter().any(|it| it.name().eq_ignore_ascii_case(&species)) {
            Err(StainError::ReservedName(species))
        } else if code.dyes.is_empty() {
            Err(StainError::NoDye(species))
        } else if self.place(&species).is_some() {
            Err(StainError::RepeatedSpecies(species))
        } else if let Some(other) = self.codes.iter().find(|other| other.dyes == code.dyes) {
            let (first, code) = (other.species.clone(), self.spell(&code.dyes));
            Err(StainError::SharedCode { first, second: species, code })
        } else {
            Ok(())
        }
    }

    fn place(&self, species: &str) -> Option<usize> {
        self.codes.iter().position(|code| code.species.eq_ignore_ascii_case(species))
    }

    /// The same table, for a position that was loaded with only these species.
    ///
    /// Cells that lack one dye of an expected species are then taken for it, where they would
    /// otherwise be taken for a species that was not loaded.
    pub fn expecting(&self, species: &[impl AsRef<str>]) -> Result<Self, StainError> {
        let mut table = self.clone();
        table.codes.iter_mut().for_each(|code| code.expected = false);
        for name in species.iter().map(AsRef::as_ref) {
            let place = self.place(name).ok_or_else(|| StainError::UnknownSpecies {
                species: name.to_owned(),
                known: self.codes.iter().map(|code| code.species.clone()).collect(),
            })?;
            table.codes[place].expected = true;
        }
        Ok(table)
    }

    /// The dyes, each in its first spelling.
    pub fn dyes(&self) -> &[String] {
        &self.dyes
    }

    /// Each species and its dyes, as in `Cy3+Cy5`.
    pub fn rows(&self) -> impl Iterator<Item = (&str, String)> {
        self.codes.iter().map(|code| (code.species.as_str(), self.spell(&code.dyes)))
    }

    pub(super) fn spell(&self, dyes: &[usize]) -> String {
        dyes.iter().map(|&dye| self.dyes[dye].as_str()).collect::<Vec<_>>().join("+")
    }
}
