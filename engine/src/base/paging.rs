//! Results that come a page at a time.

use mnemolog_events::limits;

use super::{Error, Result};

pub(crate) fn check_limit(limit: usize) -> Result<()> {
    if limit <= limits::HITS {
        return Ok(());
    }
    Err(Error::invalid(format!("{limit} results are over the limit of {}", limits::HITS)))
}

/// The items of each page in turn. It ends at the first `None`, or after the first error.
pub(crate) fn paged<T>(
    mut next_page: impl FnMut() -> Result<Option<Vec<T>>>,
) -> impl Iterator<Item = Result<T>> {
    let mut failed = false;
    let pages = std::iter::from_fn(move || {
        let page = if failed { None } else { next_page().transpose() }?;
        failed = page.is_err();
        Some(page)
    });
    pages.fuse().flat_map(|page| match page {
        Ok(items) => items.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}
