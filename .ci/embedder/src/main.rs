//! The main job, as a program outside the workspace does it.

use solv_data::{Catalogue, Predictor, Property};
use solv_pipeline::Model;
use solv_rank::Search;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalogue = Catalogue::bundled();
    let found = Search::new().run(&catalogue, &[catalogue.compound("DMF")?])?;
    assert!(!found.candidates.is_empty());

    let profile = Model::bundled()?.predict(&["CCCCN1CCOC1=O".parse()?]).remove(0)?;
    let polarity = profile.get(Property::HansenP).ok_or("no δP")?;
    assert!((6.0..16.0).contains(&polarity.value), "{polarity:?}");
    println!("{} substitutes; δP = {:.1}", found.candidates.len(), polarity.value);
    Ok(())
}
