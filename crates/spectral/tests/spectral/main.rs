//! Plates of known spectra, which are drawn here and share nothing with the simulator.

mod drawn;
mod plates;
mod references;

#[track_caller]
fn assert_fails<T>(result: Result<T, bactolens_spectral::SpectralError>, parts: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} in {message:?}");
}
