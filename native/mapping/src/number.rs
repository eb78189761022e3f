//! Values as numbers: exactly, or not at all.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{self, Display, LowerExp, UpperExp};
use std::str::FromStr;

use arrow_buffer::i256;

use crate::text::{put, shown};
use crate::value::Value;
use crate::{Cause, Dialect};

/// Bounds the work that one value can ask for.
const MAX_SCALE: i32 = 10_000;

/// `unscaled` × 10^-`scale`, as Java's BigDecimal, of up to 76 digits.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Decimal {
    pub unscaled: i256,
    pub scale: i32,
}

impl Decimal {
    /// Keeps trailing zeros, as `new BigDecimal(text)` does.
    fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let negative = whole.starts_with('-');
        let whole = whole.strip_prefix(['-', '+']).unwrap_or(whole);
        let mut digits = whole.bytes().chain(fraction.bytes());
        if whole.len() + fraction.len() == 0 || !digits.clone().all(|digit| digit.is_ascii_digit()) {
            return None;
        }
        let head = digits.by_ref().take(18).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        let unscaled = digits.try_fold(i256::from(head), |sum, digit| {
            sum.checked_mul(i256::from(10))?.checked_add(i256::from(i32::from(digit - b'0')))
        })?;
        let scale = i32::try_from(fraction.len()).ok()?.checked_sub(exponent.parse().ok()?)?;
        let unscaled = if negative { -unscaled } else { unscaled };
        (-MAX_SCALE..=MAX_SCALE).contains(&scale).then_some(Self { unscaled, scale })
    }

    /// The unscaled value at another scale, if nothing is lost.
    pub fn at_scale(self, scale: i32) -> Option<i256> {
        if scale == self.scale || self.unscaled == i256::ZERO {
            return Some(self.unscaled);
        }
        let factor = i256::from(10).checked_pow(scale.abs_diff(self.scale))?;
        if scale > self.scale {
            return self.unscaled.checked_mul(factor);
        }
        (self.unscaled % factor == i256::ZERO).then(|| self.unscaled / factor)
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Some(Self { unscaled: self.at_scale(scale)?.checked_add(other.at_scale(scale)?)?, scale })
    }

    pub fn compare(self, other: Self) -> Ordering {
        let scale = self.scale.max(other.scale);
        // One that overflows at the common scale is the larger in magnitude.
        match (self.at_scale(scale), other.at_scale(scale)) {
            (Some(left), Some(right)) => left.cmp(&right),
            (None, _) => self.unscaled.cmp(&i256::ZERO),
            (_, None) => i256::ZERO.cmp(&other.unscaled),
        }
    }

    /// Appends the scale and the shortest two's complement: BigDecimal's bytes in HBase and in Cassandra.
    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.scale.to_be_bytes());
        let bytes = self.unscaled.to_be_bytes();
        let sign_only = |pair: &&[u8]| pair[0] == ((pair[1] as i8) >> 7) as u8;
        out.extend_from_slice(&bytes[bytes.windows(2).take_while(sign_only).count()..]);
    }

    /// The inverse of `write`.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let (scale, digits) = bytes.split_first_chunk()?;
        let mut wide = [((*digits.first()? as i8) >> 7) as u8; 32];
        wide[32usize.checked_sub(digits.len())?..].copy_from_slice(digits);
        Some(Self { unscaled: i256::from_be_bytes(wide), scale: i32::from_be_bytes(*scale) })
    }
}

impl Display for Decimal {
    /// With no exponent, as `toPlainString`.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let text = self.unscaled.to_string();
        let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
        let places = self.scale.unsigned_abs() as usize;
        if self.scale <= 0 {
            return write!(out, "{text}{}", "0".repeat(if digits == "0" { 0 } else { places }));
        }
        let digits = format!("{digits:0>width$}", width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        write!(out, "{sign}{whole}.{fraction}")
    }
}

fn not_a(what: &str, value: Value) -> Cause {
    format!("{} is not {what}", shown(value))
}

/// The text with no spaces or grouping, and with a dot as its decimal mark.
fn plain<'a>(text: &'a [u8], dialect: &Dialect) -> Result<Cow<'a, str>, Cause> {
    let refuse = || not_a("a number", Value::Text(text));
    let trimmed = str::from_utf8(text.trim_ascii()).map_err(|_| refuse())?;
    let (mark, group) = match dialect.decimal_mark {
        Some(b',') => (',', '.'),
        _ if !text.contains(&b',') => return Ok(trimmed.into()),
        Some(_) => ('.', ','),
        None if text.iter().any(u8::is_ascii_alphabetic) => return Err(refuse()),
        None => {
            return Err(format!(
                "the comma in {} may be a decimal mark or group digits: set decimal_mark to \",\" or \".\"",
                shown(Value::Text(text))
            ));
        }
    };
    let (whole, fraction) = trimmed.split_once(mark).unwrap_or((trimmed, ""));
    let mut groups = whole.trim_start_matches(['-', '+']).split(group);
    let leads = groups.next().is_some_and(|first| matches!(first.len(), 1..=3) && !first.starts_with('0'));
    if fraction.contains(group) || !groups.all(|digits| leads && digits.len() == 3) {
        return Err(format!("{} with decimal_mark \"{mark}\"", refuse()));
    }
    Ok(trimmed.chars().filter(|&c| c != group).map(|c| if c == mark { '.' } else { c }).collect())
}

/// Appends a float's shortest digits as Java's `toString` lays them out.
pub(crate) fn write_float<F: UpperExp + fmt::Debug + Into<f64> + Copy>(number: F, out: &mut Vec<u8>) {
    let (wide, start) = (number.into(), out.len());
    if wide.is_infinite() {
        out.extend_from_slice(if wide > 0.0 { b"Infinity" } else { b"-Infinity" });
    } else if wide == 0.0 || wide.is_nan() || (1e-3..1e7).contains(&wide.abs()) {
        put(out, format_args!("{number:?}"));
    } else {
        put(out, format_args!("{number:E}"));
        if !out[start..].contains(&b'.') {
            let exponent = start + 1 + usize::from(wide < 0.0);
            out.splice(exponent..exponent, *b".0");
        }
    }
}

/// As `BigDecimal.valueOf`.
fn shortest<F: UpperExp + fmt::Debug + Into<f64> + Copy>(number: F) -> Option<Decimal> {
    let mut text = Vec::new();
    write_float(number, &mut text);
    Decimal::parse(str::from_utf8(&text).ok()?)
}

pub fn decimal(value: Value, dialect: &Dialect) -> Result<Decimal, Cause> {
    let parsed = match value {
        Value::Decimal(number) => Some(number),
        Value::Int(number) => Some(Decimal { unscaled: i256::from_i128(number), scale: 0 }),
        Value::Float(number) => shortest(number),
        Value::Double(number) => shortest(number),
        Value::Text(text) => {
            let parsed = Decimal::parse(&plain(text, dialect)?);
            if parsed.is_none() && text.len() > 76 {
                return Err(not_a("a number of at most 76 digits", value));
            }
            parsed
        }
        _ => None,
    };
    parsed.ok_or_else(|| not_a("a number", value))
}

/// Up to 18 digits and a minus sign: nearly every integer in a text file.
#[inline]
pub(crate) fn simple_integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    if !matches!(digits.len(), 1..=18) {
        return None;
    }
    let add = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
    let magnitude = digits.iter().try_fold(0, add)?;
    Some(if digits.len() < text.len() { -magnitude } else { magnitude })
}

/// `name` is the target's type, for the message.
#[inline]
pub fn integer<T: TryFrom<i128>>(value: Value, dialect: &Dialect, name: &str) -> Result<T, Cause> {
    let number = match value {
        Value::Int(number) => Some(number),
        Value::Bool(flag) => Some(flag.into()),
        Value::Text(text) if let Some(number) = simple_integer(text) => Some(number.into()),
        Value::Float(number) if number.fract() == 0.0 => Some(number as i128),
        Value::Double(number) if number.fract() == 0.0 => Some(number as i128),
        _ => {
            let number = decimal(value, dialect)?;
            if number.scale > 0 && number.at_scale(0).is_none() {
                return Err(not_a("a whole number", value));
            }
            number.at_scale(0).and_then(i256::to_i128)
        }
    };
    number.and_then(|n| T::try_from(n).ok()).ok_or_else(|| format!("{} overflows {name}", shown(value)))
}

/// Parses `text` if the result, printed to as many digits, gives it back.
fn faithful<F>(text: &str, safe_digits: usize) -> Option<F>
where
    F: FromStr + LowerExp + Into<f64> + Copy,
{
    let number: F = text.parse().ok()?;
    let wide: f64 = number.into();
    let mantissa = text.split(['e', 'E']).next()?;
    let significant = mantissa.trim_matches(['-', '+', '0', '.']);
    let digits = significant.bytes().filter(u8::is_ascii_digit).count();
    // No digits: zero, NaN or an infinity, spelled out.
    if digits == 0 || (digits <= safe_digits && (1e-37..1e38).contains(&wide.abs())) {
        return Some(number);
    }
    let written = Decimal::parse(text)?;
    let same = |printed: String| Decimal::parse(&printed).is_some_and(|read| read.compare(written).is_eq());
    (same(format!("{number:e}")) || same(format!("{wide:.*e}", digits - 1))).then_some(number)
}

fn floating<F>(value: Value, dialect: &Dialect, safe_digits: usize, name: &str) -> Result<F, Cause>
where
    F: FromStr + LowerExp + Into<f64> + Copy,
{
    let text = match value {
        Value::Text(text) => plain(text, dialect)?,
        Value::Double(number) => format!("{number:e}").into(),
        _ => decimal(value, dialect)?.to_string().into(),
    };
    faithful(&text, safe_digits).ok_or_else(|| match text.parse::<f64>() {
        Ok(_) => format!("{} would lose precision as {name}", shown(value)),
        Err(_) => not_a("a number", value),
    })
}

pub fn double(value: Value, dialect: &Dialect) -> Result<f64, Cause> {
    match value {
        Value::Double(number) => Ok(number),
        Value::Float(number) => Ok(number.into()),
        Value::Int(number) if number as f64 as i128 == number => Ok(number as f64),
        _ => floating(value, dialect, f64::DIGITS as usize, "a double"),
    }
}

pub fn float(value: Value, dialect: &Dialect) -> Result<f32, Cause> {
    match value {
        Value::Float(number) => Ok(number),
        Value::Double(number) if f64::from(number as f32) == number => Ok(number as f32),
        Value::Int(number) if number as f32 as i128 == number => Ok(number as f32),
        _ => floating(value, dialect, f32::DIGITS as usize, "a float"),
    }
}

pub fn boolean(value: Value) -> Result<bool, Cause> {
    let among = |text: &[u8], words: [&str; 5]| {
        words.iter().any(|word| text.trim_ascii().eq_ignore_ascii_case(word.as_bytes()))
    };
    match value {
        Value::Bool(flag) => Ok(flag),
        Value::Int(number @ (0 | 1)) => Ok(number == 1),
        Value::Text(text) if among(text, ["true", "t", "yes", "y", "1"]) => Ok(true),
        Value::Text(text) if among(text, ["false", "f", "no", "n", "0"]) => Ok(false),
        _ => Err(not_a("true or false", value)),
    }
}
