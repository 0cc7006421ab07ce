//! Every kernel and gradient against Burn's plain operations, on each instruction set of this
//! machine.

mod check;
mod conv;
mod maps;
mod state;
