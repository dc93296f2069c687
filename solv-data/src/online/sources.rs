//! The tables that can be fetched, each pinned to one commit and checksum.

/// A table whose layout this crate can import.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dataset {
    /// Whole GHS classifications and GSK scores of common solvents.
    Larsen,
    /// The EU's harmonised classifications.
    ClpAnnexVi,
    /// The EU's substances of very high concern.
    Svhc,
    /// Japan's GHS classifications.
    Nite,
    /// Solvatochromic parameters.
    Spange,
    /// The Catechol benchmark of reaction yields, which is kept as it is and not imported.
    Catechol,
}

impl Dataset {
    /// The id under which hazard records and measurements credit it.
    pub const fn id(self) -> &'static str {
        match self {
            Self::Larsen => "larsen",
            Self::ClpAnnexVi => "clp_annex_vi",
            Self::Svhc => "svhc",
            Self::Nite => "nite_japan",
            Self::Spange => "spange2021",
            Self::Catechol => "catechol",
        }
    }
}

/// One edition of a [`Dataset`]: a file in a GitHub repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Source {
    /// Which table it is.
    pub dataset: Dataset,
    /// What it is, and whose.
    pub title: &'static str,
    /// The terms on which it is offered, to show before it is downloaded.
    pub terms: &'static str,
    /// The repository, as `owner/name`.
    pub repository: &'static str,
    /// The commit.
    pub commit: &'static str,
    /// The file's path in the repository.
    pub path: &'static str,
    /// Its SHA-256, in lower-case hexadecimal.
    pub sha256: &'static str,
    /// Its size.
    pub bytes: u64,
}

impl Source {
    /// The editions that [`Fetch`](super::Fetch) gets unless it is given others.
    pub const PINNED: [Self; 5] = [
        Self {
            dataset: Dataset::Larsen,
            title: "Solvent table of Larsen et al., Nat. Commun. 2021: GHS statements and GSK scores",
            terms: "MIT, with no holder named. It quotes Alder et al. (2016), and PubChem and ECHA as of 2019.",
            repository: "jrafolsr/opeg-green-solvent",
            commit: "cf1a49ab8e34865444090a9289265042ef7f3ef7",
            path: "solventSelectionTool_table.xlsx",
            sha256: "8639a6c7ed6f21cf0e710abb151dc1228d4ce33cc6e24752d8472e232ac9239d",
            bytes: 51_776,
        },
        Self {
            dataset: Dataset::ClpAnnexVi,
            title: "EU harmonised classifications (CLP Annex VI) to 2023, from ECHA's unofficial table",
            terms: "The copy has no licence file. ECHA offers the table for information only, and excludes \
                    commercial use and reproduction.",
            repository: "fyusuf-a/technical-lists",
            commit: "9827df75ebfddbaecd89fc2dd2c4651a8e5f474a",
            path: "sources/clp.csv",
            sha256: "e96a569125dc2e561f3192bb28978fc07823774709f8ad7b7e89bebec34aba01",
            bytes: 1_181_582,
        },
        Self {
            dataset: Dataset::Svhc,
            title: "REACH Candidate List to February 2026, from ECHA",
            terms: "The copy is under MIT. ECHA's own terms have not been checked.",
            repository: "analeonescu/chemical-security-evals",
            commit: "410fb6239a7be56f03c282a6a398c3c0ddadf1fb",
            path: "data/candidate-list-of-svhc-for-authorisation-export.csv",
            sha256: "a70b18635398e6a26fb08561264ca0d5c2d21444eca3ffa0f7030a37ef5a8413",
            bytes: 282_945,
        },
        Self {
            dataset: Dataset::Nite,
            title: "Japanese government GHS classifications (NITE), 2006 to 2021",
            terms: "The copy is under MIT. NITE's own terms have not been checked.",
            repository: "RaoulWolf/cleanventory.data",
            commit: "cac6a9837611329fa70ea9b5504b86a2174f1e27",
            path: "data-raw/data/list_all_e.xlsx",
            sha256: "db43601875a67fad8e352a5d1b0a9edf199abc4d7a00cad36f3f305060cc3416",
            bytes: 1_152_161,
        },
        Self {
            dataset: Dataset::Spange,
            title: "Kamlet-Taft, ET(30) and Catalán values compiled by Spange et al., 2021",
            terms: "The copy is under MIT. The values come from a journal's supplement.",
            repository: "g-a-b-r-e-a-l/SoDaDE_Solvent_Data-Driven_Embeddings_from_Language_Models",
            commit: "f452e6315af835a2437733ac2399c28b27397a27",
            path: "SoDaDE/fingerprint_model/datasets/full_extracted_table.csv",
            sha256: "1d2981e6f132e38babfd635c80a547da6d03d08966a99c13e252a8a6747e7885",
            bytes: 15_739,
        },
    ];

    /// The files of the Catechol benchmark, for [`Fetch::download`](super::Fetch::download).
    pub const CATECHOL: [Self; 7] = [
        Self::catechol(
            "data/full_data/catechol_full_data_yields.csv",
            "62d2e25e6ef3de018210c0a2115988ebbbd2969ab6e2072ad610706b29c8f392",
            520_566,
        ),
        Self::catechol(
            "data/single_solvent/catechol_single_solvent_yields.csv",
            "8e1831b469541c3bce59a19a0842e7861c35aab8f58f5e524b973372dcdcedf2",
            186_992,
        ),
        Self::catechol(
            "data/featurization_look_ups/smiles_lookup.csv",
            "7967ddf3fee5e560b162ef95719fe74c942ca692836d765a37a985efbc4c67ed",
            854,
        ),
        Self::catechol(
            "data/featurization_look_ups/spange_descriptors_lookup.csv",
            "fb3399f6b1483c4152ee2f74dd07125631b672ec47745b57879a940362591a1a",
            2_554,
        ),
        Self::catechol(
            "data/featurization_look_ups/acs_pca_descriptors_lookup.csv",
            "38d14e62433dfb9b0342874e2e2e1a26b7a147a91374d545943f2ef1445f89ef",
            1_698,
        ),
        Self::catechol(
            "data/featurization_look_ups/fragprints_lookup.csv",
            "35aeae708bc1bd741d4d81336b06bc43ed5a7f49c7b26d1637a75bf5bcda76bf",
            112_475,
        ),
        Self::catechol(
            "data/featurization_look_ups/drfps_catechol_lookup.csv",
            "f4be06514493684a75a5343a4adc9bcb438ef9903d9ba7ac1b9afc2304471891",
            206_274,
        ),
    ];

    const fn catechol(path: &'static str, sha256: &'static str, bytes: u64) -> Self {
        Self {
            dataset: Dataset::Catechol,
            title: "The Catechol benchmark of Boyne et al., 2025: yields, and descriptors of its solvents",
            terms: "MIT, copyright 2025 Jose Pablo Folch.",
            repository: "jpfolch/catechol_solvent_selection",
            commit: "0d8e3f41f33eb9e23e35854c9dbf12b3e99bf727",
            path,
            sha256,
            bytes,
        }
    }

    /// The name of the file, without its folders.
    pub fn file(&self) -> &'static str {
        self.path.rsplit_once('/').map_or(self.path, |(_, file)| file)
    }

    /// Where GitHub serves it.
    pub fn url(&self) -> String {
        let Self { repository, commit, path, .. } = self;
        format!("https://raw.githubusercontent.com/{repository}/{commit}/{path}")
    }
}
