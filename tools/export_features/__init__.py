"""Features of a foundation model, as a table that `solv_pipeline::FileFeatures` reads."""
