//! Compression around a codec, in Redisson's framing.

use super::{BoxError, Layer};

/// A [`Layer`] that compresses, as Redisson's wrappers of the same names do.
///
/// ```
/// use redgrid::codec::{Codec, Compression};
///
/// let codec = Codec::default().with_layer(Compression::zstd().max_unpacked(1 << 20));
/// assert!(codec.encode(&"tea ".repeat(1000))?.len() < 100);
/// # Ok::<(), redgrid::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Compression {
    algorithm: Algorithm,
    max_unpacked: usize,
}

#[derive(Clone, Copy, Debug)]
enum Algorithm {
    Lz4,
    Zstd,
    Snappy,
}

/// The most that one byte of LZ4 can stand for; Snappy packs less.
const MAX_BLOCK_RATIO: usize = 255;

impl Compression {
    /// The unpacked length, then an LZ4 block.
    #[doc(alias("LZ4Codec", "LZ4CodecV2"))]
    pub fn lz4() -> Self {
        Self::new(Algorithm::Lz4)
    }

    /// The unpacked length, then a Zstandard frame.
    #[doc(alias = "ZStdCodec")]
    pub fn zstd() -> Self {
        Self::new(Algorithm::Zstd)
    }

    /// A Snappy block.
    #[doc(alias = "SnappyCodecV2")]
    pub fn snappy() -> Self {
        Self::new(Algorithm::Snappy)
    }

    /// The most bytes that a value may have unpacked; 128 MiB by default. It holds for writes too, so that
    /// nothing is stored that cannot be read.
    #[must_use]
    pub fn max_unpacked(self, bytes: usize) -> Self {
        // Java reads the length as an int.
        Self { max_unpacked: bytes.min(i32::MAX as usize), ..self }
    }

    fn new(algorithm: Algorithm) -> Self {
        Self { algorithm, max_unpacked: 128 << 20 }
    }

    fn admit(&self, length: usize) -> Result<(), BoxError> {
        let limit = self.max_unpacked;
        if length > limit {
            return Err(format!("unpacked, it is over {limit} bytes; see Compression::max_unpacked").into());
        }
        Ok(())
    }

    /// The length that the bytes claim to unpack to, and the packed part.
    fn split<'a>(&self, bytes: &'a [u8]) -> Option<(usize, &'a [u8])> {
        let (length, packed) = match self.algorithm {
            Algorithm::Snappy => (snap::raw::decompress_len(bytes).ok()?, bytes),
            _ => bytes.split_first_chunk().map(|(head, rest)| (u32::from_be_bytes(*head) as usize, rest))?,
        };
        let credible = match self.algorithm {
            Algorithm::Zstd => packed.starts_with(super::sniff::ZSTD_MAGIC),
            _ => length <= packed.len().saturating_mul(MAX_BLOCK_RATIO),
        };
        credible.then_some((length, packed))
    }
}

impl Layer for Compression {
    fn name(&self) -> &str {
        match self.algorithm {
            Algorithm::Lz4 => "LZ4",
            Algorithm::Zstd => "Zstd",
            Algorithm::Snappy => "Snappy",
        }
    }

    fn wrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
        self.admit(bytes.len())?;
        let packed = match self.algorithm {
            Algorithm::Lz4 => lz4_flex::block::compress(bytes),
            Algorithm::Zstd => zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?,
            Algorithm::Snappy => return Ok(snap::raw::Encoder::new().compress_vec(bytes)?),
        };
        Ok([&u32::try_from(bytes.len())?.to_be_bytes(), &packed[..]].concat())
    }

    fn unwrap(&self, bytes: &[u8]) -> Result<Vec<u8>, BoxError> {
        let damaged = || format!("the bytes are cut short, damaged or not {}", self.name());
        let (length, packed) = self.split(bytes).ok_or_else(damaged)?;
        self.admit(length)?;
        let unpacked = match self.algorithm {
            Algorithm::Lz4 => lz4_flex::block::decompress(packed, length).ok(),
            Algorithm::Zstd => zstd::bulk::decompress(packed, length).ok(),
            Algorithm::Snappy => snap::raw::Decoder::new().decompress_vec(packed).ok(),
        };
        Ok(unpacked.filter(|unpacked| unpacked.len() == length).ok_or_else(damaged)?)
    }
}
