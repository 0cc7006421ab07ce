//! The options of `predict --watch`.

use bactolens::mother_machine::WatchSettings;

#[derive(clap::Args)]
#[command(next_help_heading = "While watching")]
pub struct Watching {
    /// The share of samples for which a wrong species may be declared
    #[arg(long, value_name = "SHARE", requires = "watch", default_value_t = WatchSettings::default().error_rate)]
    error_rate: f64,
    /// End after this many seconds without a new frame
    #[arg(long, value_name = "S", requires = "watch", value_parser = crate::positive, default_value_t = WatchSettings::default().idle_s)]
    idle: f64,
    /// End as soon as a species is declared
    #[arg(long, requires = "watch")]
    until_declared: bool,
}

impl Watching {
    pub fn settings(self) -> WatchSettings {
        let Self { error_rate, idle, until_declared } = self;
        WatchSettings { error_rate, idle_s: idle, until_declared }
    }
}
