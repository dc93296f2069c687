//! Plots the bundled fingerprints' first two principal components: `embeddings FILE.svg`.

use std::error::Error;

use nalgebra::DMatrix;
use plotters::prelude::*;
use solv_data::{Catalogue, Compound, Property};
use solv_graph::{Featurizer, Pattern};
use solv_sodade::SodadeFeaturizer;

/// A molecule belongs to the first family that it matches. The colours are Okabe and Ito's.
const FAMILIES: [(&str, &str, RGBColor); 6] = [
    ("alcohols, acids and water", "[OX2;!H0]", RGBColor(0, 114, 178)),
    (
        "nitriles, nitro compounds, amides and sulfoxides",
        "[$(N#C),$([N+]),$(NC=O),$([S,P]=O)]",
        RGBColor(213, 94, 0),
    ),
    ("amines and pyridines", "[#7]", RGBColor(204, 121, 167)),
    ("ethers, esters and ketones", "[#8]", RGBColor(230, 159, 0)),
    ("other halogen and sulfur compounds", "[!#6;!#1]", RGBColor(0, 158, 115)),
    ("hydrocarbons", "*", RGBColor(110, 110, 110)),
];
const NAMED: [&str; 12] = [
    "water",
    "methanol",
    "glycerol",
    "1-octanol",
    "DMSO",
    "acetonitrile",
    "acetone",
    "THF",
    "triethylamine",
    "toluene",
    "chloroform",
    "hexane",
];

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: embeddings FILE.svg")?;
    let catalogue = Catalogue::bundled();
    let is_well_known = |compound: &&Compound| {
        let measured = |property| compound.profile().measured(property);
        measured(Property::HansenD).and(measured(Property::Permittivity)).is_some()
            && measured(Property::BoilingPoint).is_some_and(|kelvin| kelvin > 298.0)
    };
    let named = NAMED.iter().map(|name| catalogue.compound(name)).collect::<Result<Vec<_>, _>>()?;
    let others = catalogue.compounds().iter().filter(is_well_known).filter(|c| !named.contains(c));
    let molecules = named
        .iter()
        .copied()
        .chain(others)
        .map(Compound::molecule)
        .collect::<Result<Vec<_>, _>>()?;
    let rows = SodadeFeaturizer::bundled()?
        .featurize(&molecules)
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;

    let mut table =
        DMatrix::from_fn(rows.len(), rows[0].values.len(), |row, column| rows[row].values[column]);
    table.column_iter_mut().for_each(|mut column| column.add_scalar_mut(-column.mean()));
    let svd = table.svd(true, false);
    let (scores, variances) = (svd.u.ok_or("no components")?, svd.singular_values.map(|s| s * s));
    let point = |row: usize| {
        (scores[(row, 0)] * svd.singular_values[0], scores[(row, 1)] * svd.singular_values[1])
    };
    let axis = |n: usize| {
        let values = scores.column(n) * svd.singular_values[n];
        (
            1.1 * values.min()..1.25 * values.max(),
            format!("Component {} ({:.0}%)", n + 1, 100.0 * variances[n] / variances.sum()),
        )
    };

    let canvas = SVGBackend::new(&path, (1000, 560)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let (plot, key) = canvas.split_horizontally(660);
    let [(x_range, x_title), (y_range, y_title)] = [0, 1].map(axis);
    let mut chart = ChartBuilder::on(&plot)
        .margin(12)
        .x_label_area_size(45)
        .y_label_area_size(55)
        .build_cartesian_2d(x_range, y_range)?;
    let font = ("sans-serif", 16).into_font();
    chart
        .configure_mesh()
        .disable_mesh()
        .label_style(font.clone())
        .x_desc(x_title)
        .y_desc(y_title)
        .draw()?;

    let mut unplaced: Vec<_> = (0..molecules.len()).collect();
    for (line, (family, smarts, colour)) in (1..).zip(FAMILIES) {
        let pattern = Pattern::new(smarts)?;
        let members =
            unplaced.extract_if(.., |row| pattern.is_in(&molecules[*row]).unwrap_or(false));
        chart
            .draw_series(members.map(|row| Circle::new(point(row), 3, colour.mix(0.7).filled())))?;
        key.draw(&Circle::new((10, 26 * line + 6), 5, colour.filled()))?;
        key.draw(&Text::new(family, (22, 26 * line), font.clone()))?;
    }
    chart.draw_series(NAMED.iter().enumerate().map(|(row, &name)| {
        EmptyElement::at(point(row))
            + Circle::new((0, 0), 4, BLACK)
            + Text::new(name, (7, -5), font.clone())
    }))?;
    println!("{} liquids", molecules.len());
    Ok(canvas.present()?)
}
