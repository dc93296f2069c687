//! What each row of the ablation runs.

use std::collections::BTreeSet;
use std::path::Path;

use solv_data::{Catalogue, Property};
use solv_dimenet::burn::tensor::Device;
use solv_dimenet::{DimeNetFeaturizer, Model, Net};
use solv_graph::{Descriptors, Featurizer};
use solv_pipeline::paper::{Attention, Configuration, Kernel, Sweep, Training};
use solv_pipeline::{
    Dataset, Evaluation, FileFeatures, FoldTable, Pipeline, QuantumDescriptors, Split,
    paper_featurizer, structure_featurizer,
};

use crate::record::{Point, Record};
use crate::{FOLDER, Result};

/// The first five follow the paper's method, and the rest our own recipe.
pub const ROWS: [&str; 10] = [
    "descriptors",
    "dimenet",
    "both",
    "attention",
    "matern",
    "no-net",
    "random-net",
    "sevennet",
    "net-features",
    "default",
];

/// Sets with more rows than this get a narrower sweep.
const LARGE: usize = 500;

pub struct Benchmark {
    /// The nine parameters, and the properties that inform them.
    datasets: Vec<Dataset>,
    split: Split,
}

impl Benchmark {
    pub fn read(data: &Path) -> Result<Self> {
        let catalogue = Catalogue::bundled().with_folder(data.join("reference"))?;
        Ok(Self {
            datasets: Dataset::benchmarks(&catalogue, &Property::SOLVENT_PARAMETERS)?,
            split: Split::Table(FoldTable::read(data.join("folds.csv"), &catalogue)?),
        })
    }

    /// The SMILES of every labelled molecule.
    pub fn molecules(&self) -> BTreeSet<&str> {
        self.datasets
            .iter()
            .flat_map(Dataset::rows)
            .map(|(molecule, _)| molecule.smiles())
            .collect()
    }

    pub fn run(&self, name: &str) -> Result<Record> {
        let (ours, structure) = (Pipeline::bundled(), structure_featurizer());
        let with_features = |net: Model| -> Result<_> {
            let quantum = QuantumDescriptors::new(net.clone())?;
            Ok(structure_featurizer()
                .concat(quantum)
                .concat(DimeNetFeaturizer::new(net).or_undefined()))
        };
        let evaluations = match name {
            "default" => self.together(ours),
            "no-net" => self.together(ours.featurizer(structure)),
            "net-features" => self.together(ours.featurizer(with_features(Model::bundled())?)),
            "random-net" => self.together(ours.featurizer(with_features(untrained()?)?)),
            "sevennet" => {
                let exported = FileFeatures::read(format!("{FOLDER}/sevennet.csv"))?;
                self.together(ours.featurizer(structure.concat(exported.or_undefined())))
            }
            _ => self.apart(|dataset| of_paper(name).sweep(sweep(name, dataset))),
        };
        Ok(Record { name: name.into(), properties: evaluations?.into_iter().map(points).collect() })
    }

    fn together(&self, pipeline: Pipeline) -> Result<Vec<Evaluation>> {
        let ids = Property::SOLVENT_PARAMETERS.map(Property::id);
        Ok(pipeline.evaluate(&self.datasets, &ids, &self.split)?)
    }

    /// Fits each parameter to its own labels alone.
    fn apart(&self, pipeline: impl Fn(&Dataset) -> Pipeline<'static>) -> Result<Vec<Evaluation>> {
        let evaluate = |property| {
            let mut datasets = self.datasets.iter();
            let own = datasets.find(|dataset| dataset.target().property() == Some(property));
            let dataset = own.ok_or("a parameter has no labels")?;
            eprintln!("{}", dataset.target().id);
            let folds = self.split.folds(dataset, &self.datasets)?;
            Ok(pipeline(dataset).cross_validate(dataset, &folds)?)
        };
        Property::SOLVENT_PARAMETERS.into_iter().map(evaluate).collect()
    }
}

/// The bundled net's architecture and read-outs, with random weights.
fn untrained() -> Result<Model> {
    let bundled = Model::bundled();
    let net = Net::new(*bundled.net().config(), 0, &Device::flex())?;
    Ok(Model::new(net, bundled.card().clone())?)
}

fn of_paper(name: &str) -> Pipeline<'static> {
    match name {
        "descriptors" => Pipeline::new().featurizer(Descriptors),
        "dimenet" => Pipeline::new().featurizer(DimeNetFeaturizer::default().or_undefined()),
        _ => Pipeline::new().featurizer(paper_featurizer(Model::bundled())),
    }
}

/// The row's part of Table 1. A large set can afford one configuration, and sweeps only the outputs.
fn sweep(name: &str, dataset: &Dataset) -> Sweep {
    let (attends, is_matern) = (name == "attention", name == "matern");
    let kernel = |own| if is_matern { Kernel::Matern } else { own };
    if dataset.rows().len() > LARGE {
        let (kernel, attention) =
            (kernel(Kernel::SpectralMixture(2)), attends.then_some(Attention::ONE_HEAD));
        let only = Configuration { kernel, attention, ..Configuration::default() };
        return Sweep::of([only])
            .training(Training { steps: 54, ..Training::default() })
            .folds(3)
            .budget(800);
    }
    let suits = |c: &Configuration| {
        c.attention.is_some() == attends && (!is_matern || c.kernel == Kernel::default())
    };
    let table = Configuration::table_1().into_iter().filter(suits);
    Sweep::of(table.map(|c| Configuration { kernel: kernel(c.kernel), ..c })).budget(3000)
}

fn points(evaluation: Evaluation) -> Vec<Point> {
    let mut points: Vec<_> = (evaluation.rows.into_iter())
        .map(|row| Point {
            smiles: row.molecule.to_string(),
            label: row.label,
            value: row.estimate.value,
            sd: row.estimate.sd,
        })
        .collect();
    points.sort_by(|a, b| a.smiles.cmp(&b.smiles).then(a.label.total_cmp(&b.label)));
    points
}
