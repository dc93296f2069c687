//! What if no single solvent will do, or I do not know what to replace?
//!
//! A mixture's parameters lie between those of its parts, so two liquids that each miss the target
//! can hit it together. And a material needs no reference solvent: try it in a dozen liquids. Those
//! that dissolve it lie within a sphere in the space of Hansen's three parameters, and so will others.

use solv_data::{Catalogue, SAFETY_NOTICE};
use solv_rank::Search;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (catalogue, search) = (Catalogue::bundled(), Search::new().top(3));

    println!("Blends like dichloromethane");
    for blend in search.blends(&catalogue, &[catalogue.compound("DCM")?])?.pairs {
        let parts = blend
            .parts
            .iter()
            .map(|(part, share)| format!("{:.0}% {}", 100.0 * share, part.name()));
        let recipe = parts.collect::<Vec<_>>().join(" and ");
        println!("  {:.2} ± {:.2}  {recipe}", blend.distance, blend.distance_sd);
    }

    // Made-up results for a polymer: `true` where it dissolved.
    let good = ["THF", "chloroform", "DCM", "MEK", "cyclohexanone"].map(|name| (name, true));
    let bad = ["hexane", "methanol", "ethanol", "water", "DMSO", "acetonitrile"]
        .map(|name| (name, false));
    let mut results = Vec::new();
    for (name, dissolves) in good.into_iter().chain(bad) {
        results.push((catalogue.compound(name)?, dissolves));
    }
    let found = search.in_sphere(&catalogue, &results)?;
    let sphere = found.fit.sphere();
    println!("\nThe polymer's sphere: centre {:.1?}, radius {:.1}", sphere.centre, sphere.radius);

    // RED is the distance from the centre in radii, so under 1 is inside. Eleven results leave the
    // sphere itself in doubt, which the probability allows for.
    for placed in found.candidates {
        let (name, percent) = (placed.compound.name(), 100.0 * placed.probability);
        println!("  {name:32} RED {:.2}, inside with a probability of {percent:.0}%", placed.red);
    }
    println!("\n{SAFETY_NOTICE}");
    Ok(())
}
