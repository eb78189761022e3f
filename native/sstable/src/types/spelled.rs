//! How text spells collections (as JSON, or as CQL literals, which cqlsh exports), durations and uuids.

use std::borrow::Cow;

pub enum Item<'a> {
    Null,
    Quoted(Cow<'a, str>),
    /// A number, a word, or something in brackets.
    Bare(&'a [u8]),
}

/// The places of `separator` that are outside all quotes and brackets. None if those do not balance.
fn outermost(text: &[u8], separator: u8) -> Option<Vec<usize>> {
    let (mut found, mut depth, mut quote, mut escaped) = (Vec::new(), 0usize, None, false);
    for (at, &byte) in text.iter().enumerate() {
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(b'"'), b'\\') => escaped = true,
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'[' | b'{' | b'(') => depth += 1,
            (None, b']' | b'}' | b')') => depth = depth.checked_sub(1)?,
            (None, _) if byte == separator && depth == 0 => found.push(at),
            _ => {}
        }
    }
    (depth == 0 && quote.is_none()).then_some(found)
}

fn between_commas(text: &[u8]) -> Option<Vec<&[u8]>> {
    let ([b'[', inside @ .., b']'] | [b'{', inside @ .., b'}'] | [b'(', inside @ .., b')']) =
        text.trim_ascii()
    else {
        return None;
    };
    if inside.trim_ascii().is_empty() {
        return Some(Vec::new());
    }
    let mut start = 0;
    let ends = outermost(inside, b',')?.into_iter().chain([inside.len()]);
    Some(ends.map(|end| &inside[std::mem::replace(&mut start, end + 1)..end]).collect())
}

fn item(text: &[u8]) -> Option<Item<'_>> {
    Some(match text.trim_ascii() {
        [] => return None,
        text @ [b'"', ..] => Item::Quoted(serde_json::from_slice::<String>(text).ok()?.into()),
        [b'\'', inside @ .., b'\''] => {
            let pieces: Vec<_> = str::from_utf8(inside).ok()?.split("''").collect();
            Item::Quoted(pieces.iter().all(|piece| !piece.contains('\'')).then(|| pieces.join("'"))?.into())
        }
        text if text.eq_ignore_ascii_case(b"null") => Item::Null,
        text @ [b'[' | b'{' | b'(', ..] => Item::Bare(text),
        text if text.iter().any(|byte| b"'\":".contains(byte)) => return None,
        text => Item::Bare(text),
    })
}

/// Of `[a, b]`, `{a, b}` or `(a, b)`.
pub fn items(text: &[u8]) -> Option<Vec<Item<'_>>> {
    between_commas(text)?.into_iter().map(item).collect()
}

/// Of `{key: value, key: value}`: keys and values in turn.
pub fn entries(text: &[u8]) -> Option<Vec<Item<'_>>> {
    let mut found = Vec::new();
    for entry in between_commas(text)? {
        let [colon] = outermost(entry, b':')?[..] else { return None };
        found.extend([item(&entry[..colon])?, item(&entry[colon + 1..])?]);
    }
    Some(found)
}

pub fn uuid(text: &[u8]) -> Option<[u8; 16]> {
    let mut bytes = [0; 16];
    let text = text.trim_ascii();
    if text.len() == 36 && [8, 13, 18, 23].iter().all(|&at| text[at] == b'-') {
        let mut digits = [0; 32];
        digits.iter_mut().zip(text.iter().filter(|&&byte| byte != b'-')).for_each(|(to, from)| *to = *from);
        return hex::decode_to_slice(digits, &mut bytes).ok().map(|()| bytes);
    }
    hex::decode_to_slice(text, &mut bytes).ok().map(|()| bytes)
}

/// Months, days and nanoseconds, from CQL's `1y2mo3w4d5h6m7s8ms9us1ns` or ISO 8601's `P1Y2M3DT4H5M6.7S`.
pub fn duration(text: &[u8]) -> Option<[i64; 3]> {
    const SECOND: i64 = 1_000_000_000;
    let text = str::from_utf8(text.trim_ascii()).ok()?.to_lowercase();
    let (sign, text) = text.strip_prefix('-').map_or((1, &text[..]), |rest| (-1, rest));
    let (mut m_is_months, mut rest) = text.strip_prefix('p').map_or((false, text), |rest| (true, rest));
    let mut total = [0i64; 3];
    loop {
        if let Some(clock) = rest.strip_prefix('t').filter(|_| m_is_months) {
            (m_is_months, rest) = (false, clock);
        }
        let (number, after) =
            rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit() && letter != '.')?);
        let (unit, after) =
            after.split_at(after.find(|c: char| c.is_ascii_digit() || c == 't').unwrap_or(after.len()));
        let (part, size) = match unit {
            "y" => (0, 12),
            "mo" => (0, 1),
            "m" if m_is_months => (0, 1),
            "w" => (1, 7),
            "d" => (1, 1),
            "h" => (2, 3600 * SECOND),
            "m" => (2, 60 * SECOND),
            "s" => (2, SECOND),
            "ms" => (2, 1_000_000),
            "us" | "µs" => (2, 1000),
            "ns" => (2, 1),
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let scaled = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(size.into())?;
        let divisor = 10i128.checked_pow(fraction.len() as u32).filter(|divisor| scaled % divisor == 0)?;
        total[part] = total[part].checked_add((sign * scaled / divisor).try_into().ok()?)?;
        rest = after;
        if rest.is_empty() {
            return Some(total);
        }
    }
}
