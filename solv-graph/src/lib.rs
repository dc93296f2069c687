//! Molecules for machine learning.
