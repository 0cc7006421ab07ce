//! The sides of convex hulls.

/// The corners of the highest convex function below points `[along, value]` that come in rising
/// order of `along`. In falling order, those of the lowest concave function above them; the two
/// together are the convex hull.
pub fn convex_chain(points: impl IntoIterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
    let mut corners: Vec<[f64; 2]> = Vec::new();
    for c in points {
        while let [.., a, b] = corners[..]
            && (b[1] - a[1]) * (c[0] - b[0]) >= (c[1] - b[1]) * (b[0] - a[0])
        {
            corners.pop();
        }
        corners.push(c);
    }
    corners
}
