//! Different routes to the same posterior agree.

use ndarray::{Array1, Array2, Axis, array, s};
use solv_gp::kernel::{AnyKernel, KernelExt, MinMaxTanimoto, Stationary, Tanimoto};
use solv_gp::mean::ConstantMean;
use solv_gp::{
    ExactGp, Gp, GpBuilder, Inducing, Inference, Noise, Param, Predict, Prediction, SparseGp, Warp,
};

use crate::common::{Table, as_given, assert_close, every_kernel, normals};
use crate::gradients::RationalQuadratic;

fn fixed_model() -> GpBuilder<'static, AnyKernel, ConstantMean> {
    let kernel = Stationary::matern32().lengthscale(1.5).scaled_by(1.3);
    as_given(kernel).mean(ConstantMean::new(0.2)).noise(Noise::gaussian(0.05))
}

#[track_caller]
fn assert_same(what: &str, ours: &Prediction, theirs: &Prediction, tolerance: f64) {
    assert_close(what, &ours.mean, &theirs.mean, tolerance);
    assert_close(what, &ours.latent_variance, &theirs.latent_variance, tolerance);
    assert_close(what, &ours.observed_variance, &theirs.observed_variance, tolerance);
}

#[test]
fn sgpr_on_the_training_rows_is_the_exact_gp() {
    let (table, query) = (Table::smooth(1, 70, 3), normals(2, 9, 3));
    let model = fixed_model().inducing(Inducing::Rows((0..70).collect())).inducing_jitter(0.0);
    let data = table.data();
    let [exact, sparse] = [Inference::Exact, Inference::Sparse].map(|inference| {
        let evaluation = model.objective(&data, inference).unwrap().evaluate().unwrap();
        (evaluation, model.fit_with(&data, inference).unwrap().predict(query.view()).unwrap())
    });
    assert_close("loss", &[sparse.0.loss], &[exact.0.loss], 1e-10);
    assert_close("gradient", &sparse.0.gradient, &exact.0.gradient, 1e-9);
    assert_same("prediction", &sparse.1, &exact.1, 1e-9);
}

#[test]
fn leave_one_out_equals_refitting_without_the_row() {
    let table = Table::smooth(3, 40, 3);
    let model = fixed_model().inducing(Inducing::Points(normals(4, 12, 3)));
    let exact = model.fit_exact(&table.data()).unwrap().leave_one_out().unwrap();
    let sparse = model.fit_sparse(&table.data()).unwrap().leave_one_out(&table.data()).unwrap();
    for (inference, left_out) in [(Inference::Exact, exact), (Inference::Sparse, sparse)] {
        for row in [0, 17, 39] {
            let rest = table.select((0..40).filter(|&other| other != row));
            let refitted = model.fit_with(&rest.data(), inference).unwrap();
            let truth = refitted.predict(table.select([row]).x.view()).unwrap();
            let ours = [left_out.mean[row], left_out.observed_variance[row]];
            assert_close("left out", &ours, &[truth.mean[0], truth.observed_variance[0]], 1e-9);
        }
    }
}

#[test]
fn adding_rows_equals_fitting_them_all() {
    let (table, query) = (Table::smooth(5, 60, 3), normals(6, 9, 3));
    let grown = fixed_model().fit_exact(&table.select(0..50).data()).unwrap();
    let grown = grown.with_observations(&table.select([50]).data()).unwrap();
    let grown = grown.with_observations(&table.select(51..60).data()).unwrap();
    let reloaded = ExactGp::from_parts(grown.parts().clone()).unwrap();
    let whole = fixed_model().fit_exact(&table.data()).unwrap().predict(query.view()).unwrap();
    assert_same("grown", &grown.predict(query.view()).unwrap(), &whole, 1e-10);
    assert_same("reloaded", &reloaded.predict(query.view()).unwrap(), &whole, 1e-10);
}

#[test]
fn every_way_of_predicting_agrees() {
    let (table, query) = (Table::smooth(7, 150, 3), normals(8, 300, 3));
    for inference in [Inference::Exact, Inference::Sparse] {
        let model = GpBuilder::default().inducing(Inducing::Select(30));
        let gp = model.fit_with(&table.data(), inference).unwrap();
        let (each, joint) =
            (gp.predict(query.view()).unwrap(), gp.predict_joint(query.view()).unwrap());
        assert_close("mean only", &gp.predict_mean(query.view()).unwrap(), &each.mean, 1e-12);
        assert_close("joint mean", &joint.mean, &each.mean, 1e-10);
        assert_close("joint variance", joint.covariance.diag(), &each.latent_variance, 1e-10);
        let by_column = query.t().as_standard_layout().into_owned().reversed_axes();
        assert_same("column-major", &gp.predict(by_column.view()).unwrap(), &each, 1e-12);
        assert!(gp.predict(query.slice(s![..0, ..])).unwrap().mean.is_empty());
    }
}

#[test]
fn samples_have_the_joint_covariance() {
    let gp = fixed_model().fit_exact(&Table::smooth(9, 10, 3).data()).unwrap();
    let query = array![[2.0, 2.0, 0.0], [2.0, 2.0, 0.0], [2.0, 1.0, 0.0], [-3.0, 0.0, 1.0]];
    let joint = gp.predict_joint(query.view()).unwrap();
    let samples = joint.sample(40_000, 1).unwrap();
    let centred = &samples - &joint.mean;
    assert_close("mean", &samples.mean_axis(Axis(0)).unwrap(), &joint.mean, 0.02);
    assert_close("covariance", &(centred.t().dot(&centred) / 40_000.0), &joint.covariance, 0.03);
    assert_eq!(joint.sample(3, 1).unwrap(), joint.sample(3, 1).unwrap());
}

#[test]
fn every_model_survives_saving() {
    let (mut table, query) = (Table::smooth(10, 40, 3), normals(11, 5, 3));
    table.y = table.y.exp();
    for (name, kernel) in every_kernel() {
        let model =
            GpBuilder::new(kernel).warp(Warp::Log).noise(Noise::student_t(5.0)).max_steps(3);
        for inference in [Inference::Exact, Inference::Sparse] {
            let gp = model
                .clone()
                .inducing(Inducing::Select(9))
                .fit_with(&table.data(), inference)
                .unwrap();
            let loaded: Gp = serde_json::from_str(&serde_json::to_string(&gp).unwrap()).unwrap();
            let [before, after] = [gp, loaded].map(|gp| gp.predict(query.view()).unwrap());
            assert_same(name, &after, &before, 1e-9);
        }
    }
    let own = GpBuilder::new(RationalQuadratic([1.0.into(), 1.0.into()]))
        .fit_sparse(&table.data())
        .unwrap();
    let loaded: SparseGp<RationalQuadratic> =
        serde_json::from_str(&serde_json::to_string(&own).unwrap()).unwrap();
    assert_eq!(loaded.predict(query.view()), own.predict(query.view()));
}

#[test]
fn the_thread_count_does_not_change_a_fit() {
    let table = Table::smooth(12, 400, 3);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let gp = pool.install(|| GpBuilder::default().max_steps(10).fit(&table.data())).unwrap();
        gp.predict(table.x.view()).unwrap()
    });
    assert_same("threads", &three, &one, 1e-8);
}

#[test]
fn tanimoto_kernels_match_their_definitions() {
    let mut counts = normals(13, 140, 300).mapv(|z| (2.0 * (z - 1.2)).max(0.0).floor());
    counts.slice_mut(s![..2, ..]).fill(0.0);
    let by_definition = |ratio: fn(&Array1<f64>, &Array1<f64>) -> (f64, f64)| {
        Array2::from_shape_fn((140, 140), |(i, j)| {
            let (shared, union) = ratio(&counts.row(i).to_owned(), &counts.row(j).to_owned());
            if union == 0.0 { 1.0 } else { shared / union }
        })
    };
    let min_max = by_definition(|a, b| {
        a.iter().zip(b).fold((0.0, 0.0), |(low, high), (a, b)| (low + a.min(*b), high + a.max(*b)))
    });
    let dot = by_definition(|a, b| (a.dot(b), a.dot(a) + b.dot(b) - a.dot(b)));
    assert_close(
        "min/max",
        &MinMaxTanimoto.matrix(counts.view(), counts.view()).unwrap(),
        &min_max,
        1e-14,
    );
    assert_close("dot", &Tanimoto.matrix(counts.view(), counts.view()).unwrap(), &dot, 1e-14);
}

#[test]
fn distant_and_duplicate_rows_keep_their_digits() {
    let near = normals(14, 50, 4).mapv(|z| (z * 1024.0).round() / 1024.0);
    let (far, kernel) = (&near + 1e9, Stationary::matern12().lengthscale(Param::fixed(0.7)));
    let moved = kernel.matrix(far.view(), far.view()).unwrap();
    assert_close("moved", &moved, &kernel.matrix(near.view(), near.view()).unwrap(), 1e-12);
    assert!(moved.diag().iter().all(|&variance| variance == 1.0));
}
