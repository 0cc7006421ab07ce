//! How libraries tell their caller what they are doing, without printing.

/// Receives the progress of a long job, from any thread.
pub trait Progress: Send + Sync {
    /// A task of `steps` steps begins, and ends the one before it.
    fn start(&self, task: &str, steps: u64);

    /// The current task has done this many more steps.
    fn advance(&self, steps: u64);

    /// A passing state of the current task, such as the latest loss.
    fn status(&self, _text: &str) {}

    /// Something that the user should read, which does not stop the job.
    fn note(&self, _text: &str) {}
}

/// Ignores all progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Progress for Silent {
    fn start(&self, _task: &str, _steps: u64) {}

    fn advance(&self, _steps: u64) {}
}
