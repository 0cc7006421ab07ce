//! Fast CPU convolution as a Burn backend extension.
