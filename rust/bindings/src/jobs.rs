//! Runs work off the calling thread, which stays free for signals and progress.

use std::ffi::CString;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use evopanel_core::simd::VectorWidth;
use evopanel_core::{Error, Watch};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyRuntimeWarning, PyValueError};
use pyo3::prelude::*;

const WAKE_EVERY: Duration = Duration::from_millis(100);

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

pub fn width() -> PyResult<VectorWidth> {
    let name = std::env::var("EVOPANEL_SIMD").ok().filter(|name| !name.is_empty());
    VectorWidth::choose(name.as_deref())
        .map_err(|error| PyValueError::new_err(format!("EVOPANEL_SIMD: {error}")))
}

/// The vector instructions in use. The environment variable `EVOPANEL_SIMD` overrides the choice.
///
/// Returns
/// -------
/// str
///     "avx512", "avx2", "neon" or "portable", which is many times slower.
///
/// Examples
/// --------
/// `evopanel.simd_width()` gives "neon" on a Mac with Apple silicon.
#[pyfunction]
pub fn simd_width() -> PyResult<&'static str> {
    Ok(width()?.name)
}

#[pyfunction]
pub fn simd_widths() -> Vec<&'static str> {
    VectorWidth::available().iter().map(|width| width.name).collect()
}

/// How to run a job: on how many threads, and whom to tell of the steps done so far.
#[derive(FromPyObject)]
pub struct Job {
    threads: usize,
    report: Py<PyAny>,
}

impl Job {
    /// Runs `work` without the GIL, in a pool of its own: a global pool would hang after `fork`.
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Watch) -> evopanel_core::Result<T> + Send,
    ) -> PyResult<T> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
        let watch = &Watch::default();
        let attend =
            |py: Python| py.check_signals().and_then(|()| self.report.call1(py, (watch.done(),)).map(drop));
        let result = py.detach(|| {
            let (sender, receiver) = channel();
            pool.in_place_scope(|scope| {
                // Sending fails only after an interruption, when nobody wants the result.
                scope.spawn(move |_| drop(sender.send(work(watch))));
                loop {
                    match receiver.recv_timeout(WAKE_EVERY) {
                        Ok(result) => return result.map_err(raise),
                        Err(RecvTimeoutError::Disconnected) => {
                            return Err(PyRuntimeError::new_err("a worker failed"));
                        }
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(attend).inspect_err(|_| watch.cancel())?
                        }
                    }
                }
            })
        })?;
        if watch.unconverged() > 0 {
            let text = format!(
                "{} fits did not converge, so some panels' scores are approximate.",
                watch.unconverged()
            );
            PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &CString::new(text)?, 1)?;
        }
        Ok(result)
    }
}
