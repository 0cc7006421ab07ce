//! Following a position one frame at a time, while it is filmed.

use bactolens_core::{Plane, PlaneIndex, Region, Shape, Stack, StackInfo, TrapMovie};

use crate::drift::{Follower, Placement, Reference};
use crate::growth::Occupancy;
use crate::survey::{in_raw_pixels, reference};
use crate::{Error, Settings, Survey};

/// Does for each new frame what [`survey`](crate::survey) and [`Survey::movies`] do for a whole
/// movie, in time and memory that do not depend on the frames before it.
///
/// The traps are those of the first frame that shows any.
pub struct Tracker {
    reference: Reference,
    follower: Follower,
    /// The traps as they lie in the last frame that showed the chip.
    survey: Survey,
    shape: Shape,
    occupancy: Vec<Occupancy>,
}

/// One frame of a stack, as a stack.
struct Moment<'a> {
    stack: &'a dyn Stack,
    frame: usize,
    info: StackInfo,
}

impl<'a> Moment<'a> {
    fn new(stack: &'a dyn Stack, frame: usize) -> Self {
        let shape = Shape { frames: 1, ..stack.info().shape };
        Self { stack, frame, info: StackInfo { shape, ..stack.info().clone() } }
    }
}

impl Stack for Moment<'_> {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.stack.region(PlaneIndex { frame: self.frame, ..index }, region)
    }
}

impl Tracker {
    /// Finds the traps in one frame of a stack, and returns each one's movie of that frame.
    pub fn start(
        stack: &dyn Stack,
        frame: usize,
        settings: &Settings,
    ) -> Result<(Self, Vec<TrapMovie>), Error> {
        let moment = Moment::new(stack, frame);
        let reference = reference(&moment, settings)?;
        let survey = in_raw_pixels(&reference, &[Some(reference.placement())]);
        let mut tracker = Self {
            follower: Follower::new(&reference),
            occupancy: vec![Occupancy::default(); survey.traps.len()],
            shape: moment.info.shape,
            reference,
            survey,
        };
        let movies = tracker.cut(&moment)?;
        Ok((tracker, movies))
    }

    /// Takes the position's next frame from any stack, and returns each trap's movie of that frame.
    pub fn advance(&mut self, stack: &dyn Stack, frame: usize) -> Result<Vec<TrapMovie>, Error> {
        let moment = Moment::new(stack, frame);
        if moment.info.shape != self.shape {
            return Err(Error::OtherShape { found: moment.info.shape, first: self.shape });
        }
        let seen = self.follower.load(&moment, 0, &self.reference)?;
        match self.follower.place(seen) {
            Some(placement) => self.move_to(placement),
            None => self.survey.frames[0].usable = false,
        }
        self.cut(&moment)
    }

    fn move_to(&mut self, placement: Placement) {
        let both = [Some(self.reference.placement()), Some(placement)];
        self.survey = in_raw_pixels(&self.reference, &both);
        self.survey.frames.remove(0);
        for trap in &mut self.survey.traps {
            trap.shifts.remove(0);
        }
    }

    fn cut(&mut self, moment: &Moment) -> Result<Vec<TrapMovie>, Error> {
        let traps = self.survey.filmed(moment, 0..self.occupancy.len())?;
        let movies = traps.into_iter().zip(&mut self.occupancy).map(|((frames, growth), tally)| {
            growth.cells.iter().for_each(|cells| tally.add(cells));
            let cells = growth.cells.into_iter().map(|rows| rows.unwrap_or(0..0)).collect();
            TrapMovie { frames, cells, calibration: moment.info.calibration }
        });
        Ok(movies.collect())
    }

    /// A survey of the latest frame alone. Closed ends and drift count from the first.
    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// Whether each trap is [occupied](crate::Growth::is_occupied), by the frames so far.
    pub fn occupied(&self) -> impl Iterator<Item = bool> {
        self.occupancy.iter().map(Occupancy::is_occupied)
    }
}
