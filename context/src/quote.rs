//! Turns a memory's text into data that cannot be taken for the prompt around it.
//!
//! A prompt's structure is made of tags and of lines that start with `-`. Quoted text holds no
//! `<`, and each of its later lines starts with `>`, so it can forge neither.

/// Text that may span lines.
pub fn text(text: &str) -> String {
    escape(text, "\n> ")
}

/// A name, on one line.
pub fn name(name: &str) -> String {
    escape(name, " ")
}

fn escape(text: &str, line_break: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut broken = false;
    for c in text.trim().chars().filter(|&c| !is_hidden(c)) {
        if is_line_break(c) {
            broken = true;
            continue;
        }
        if std::mem::take(&mut broken) {
            quoted.push_str(line_break);
        }
        match c {
            // A model reads the small and full-width forms as the same sign.
            '<' | '\u{fe64}' | '\u{ff1c}' => quoted.push_str("&lt;"),
            _ => quoted.push(c),
        }
    }
    quoted
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{1c}'..='\u{1e}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Whether a person who reads the prompt would not see it: a control, a change of direction or a
/// tag character.
fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\t' && !is_line_break(c))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}
