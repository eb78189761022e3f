use raybulk_runs::{Records, Run, Tally, cut_at, groups, merge, pack, sorted};

type Plain = (Vec<u8>, u64, Vec<u8>);

/// Keys from a tiny alphabet, so that prefixes, zero padding and repeats all occur.
fn key(state: &mut u64, prefix: usize) -> Vec<u8> {
    let mut next = |below: u64| {
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*state >> 33) % below
    };
    let mut key = vec![0; prefix + 9 * next(3) as usize];
    key.extend((0..next(10)).map(|_| [0, 1, 0xFF][next(3) as usize]));
    key
}

fn plain(records: &[raybulk_runs::Record]) -> Vec<Plain> {
    records.iter().map(|record| (record.key().to_vec(), record.origin(), record.payload().to_vec())).collect()
}

#[test]
fn any_cut_of_any_runs_merges_to_the_sorted_input() {
    for seed in 0..40 {
        let (mut state, prefix) = (seed, seed as usize % 30);
        let mut edges: Vec<_> = (0..4).map(|_| key(&mut state, prefix)).collect();
        edges.sort();
        let (mut expected, mut packed) = (Vec::new(), Vec::new());
        for block in (0..5).rev() {
            let mut records = Records::for_block(block, 0);
            for row in 0..block * 300 {
                records.push(&key(&mut state, prefix), &row.to_be_bytes());
            }
            expected.extend(plain(&records.iter().collect::<Vec<_>>()));
            let (ordered, mut start) = (sorted(&records), 0);
            for end in cut_at(&ordered, &edges[..2]) {
                packed.push(pack(&ordered[std::mem::replace(&mut start, end)..end], 0));
            }
        }
        expected.sort();

        let runs: Vec<_> = packed.iter().map(|run| Run::open(&run.bytes).unwrap()).collect();
        let (mut found, mut digest) = (Vec::new(), 0u64);
        for window in 0..=edges.len() {
            let low = if window == 0 { &[] } else { edges[window - 1].as_slice() };
            let (records, tally) = merge(&runs, low, edges.get(window).map(Vec::as_slice)).unwrap();
            assert_eq!(tally.records as usize, groups(&records).map(<[_]>::len).sum());
            digest = digest.wrapping_add(tally.digest);
            found.extend(plain(&records));
        }
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(digest, packed.iter().fold(0u64, |sum, run| sum.wrapping_add(run.tally.digest)));
    }
}

#[test]
fn a_failed_push_leaves_nothing() {
    let mut records = Records::default();
    let failed = records.push_with(b"bad", |payload| {
        payload.push(1);
        Err(())
    });
    records.push(b"good", b"value");
    assert!(failed.is_err());
    assert_eq!(plain(&sorted(&records)), [(b"good".to_vec(), 0, b"value".to_vec())]);
}

#[test]
fn a_changed_byte_changes_the_tally_or_is_refused() {
    let mut records = Records::default();
    (0..3u8).for_each(|row| records.push(&[7, row], b"value"));
    let packed = pack(&sorted(&records), 0);
    for position in 0..records.size() {
        let mut bytes = packed.bytes.clone();
        bytes[position] ^= 0x10;
        let tally: Option<Tally> =
            merge(&[Run::open(&bytes).unwrap()], b"", None).ok().map(|merged| merged.1);
        assert_ne!(tally, Some(packed.tally), "byte {position}");
    }
}

#[test]
fn samples_are_weighted_by_bytes() {
    let mut records = Records::default();
    records.push(b"a", &[0; 283]);
    records.push(b"b", &[0; 83]);
    assert_eq!(records.sample(100, 50).collect::<Vec<_>>(), [b"a", b"a", b"a", b"b"]);
}
