//! The Markdown syntax that the importer and the exporter share.

/// A heading's level and text.
pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start_matches('#');
    let level = line.len() - text.len();
    ((1..=6).contains(&level) && text.starts_with(char::is_whitespace))
        .then(|| (level, text.trim()))
}

/// Follows code fences, inside which nothing is markup.
#[derive(Default)]
pub(crate) struct Fence(Option<String>);

impl Fence {
    /// Whether the line is code, or a fence itself.
    pub fn covers(&mut self, line: &str) -> bool {
        let line = line.trim();
        let mark = ['`', '~'].map(|c| &line[..line.len() - line.trim_start_matches(c).len()]);
        let mark =
            mark.into_iter().find(|mark| mark.len() >= 3 && !line[mark.len()..].contains('`'));
        match (&self.0, mark) {
            (None, None) => return false,
            (None, Some(mark)) => self.0 = Some(mark.into()),
            (Some(open), Some(mark)) if mark == line && mark.starts_with(open) => self.0 = None,
            _ => {}
        }
        true
    }

    /// The fence that would close the code, if it is still open.
    pub fn open(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// Whether a text starts with what a viewer would run, fetch or hide: a tag or an image.
fn starts_with_tag_or_image(text: &str) -> bool {
    let tag = text.strip_prefix('<').and_then(|rest| rest.chars().next());
    text.starts_with("![") || tag.is_some_and(|c| c.is_ascii_alphabetic() || "/!?".contains(c))
}

/// Changes the number of backslashes before each tag or image from `n` to `count(n)`.
fn with_backslashes(text: &str, count: impl Fn(usize) -> usize) -> String {
    let (mut result, mut slashes) = (String::with_capacity(text.len()), 0);
    for (index, c) in text.char_indices() {
        if c == '\\' {
            slashes += 1;
            continue;
        }
        let wanted =
            if starts_with_tag_or_image(&text[index..]) { count(slashes) } else { slashes };
        result.extend(std::iter::repeat_n('\\', wanted).chain([c]));
        slashes = 0;
    }
    result + &"\\".repeat(slashes)
}

/// Makes tags and images plain text. Other markup is harmless, and reads better left alone.
pub(crate) fn escape(text: &str) -> String {
    with_backslashes(text, |slashes| slashes * 2 + 1)
}

pub(crate) fn unescape(text: &str) -> String {
    with_backslashes(text, |slashes| if slashes % 2 == 1 { slashes / 2 } else { slashes })
}

/// The first words of a text in lower case, joined by `separator`; `None` if it has none.
pub(crate) fn slug(text: &str, separator: char) -> Option<String> {
    let text: String = text.chars().take(80).flat_map(char::to_lowercase).collect();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| words.join(&separator.to_string()))
}
