//! The choice of vector instructions. Every choice gives the same results.

use fearless_simd::{Level, Simd};

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct VectorWidth {
    pub name: &'static str,
    pub(crate) level: Level,
}

impl VectorWidth {
    /// What this processor can run, fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", best.as_avx512().map(Simd::level)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", best.as_avx2().map(Simd::level)),
            #[cfg(target_arch = "aarch64")]
            ("neon", best.as_neon().map(Simd::level)),
            ("portable", Some(Level::baseline())),
        ];
        levels.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The named width, or the fastest.
    pub fn choose(name: Option<&str>) -> Result<Self> {
        let available = Self::available();
        available.iter().copied().find(|width| name.is_none_or(|name| name == width.name)).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|width| width.name).collect();
            Error::Input(format!(
                "this processor runs {}, not {}",
                names.join(", "),
                name.unwrap_or_default()
            ))
        })
    }
}
