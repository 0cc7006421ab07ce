//! Changes valid input at random. Each result must be data, or an error that names a file.
//!
//! The cases are seeded. With `BACTOLENS_FUZZ_SECONDS`, each test runs that long on a new seed,
//! which it prints and `BACTOLENS_FUZZ_SEED` repeats.

use std::path::Path;
use std::time::{Instant, SystemTime};

use bactolens_core::{Result, Source};
use bactolens_store::{Classes, ModelFile, SampleKind};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng as Random;
use sha2::{Digest, Sha256};

use crate::specimens::{self, Files, lay};
use crate::support::{Folder, Page, assert_fails, movie, ome, tiff};

/// Tries so many cases, or as many as the time allows.
fn fuzz(name: &str, cases: usize, mut case: impl FnMut(&mut Random)) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let seconds = setting("BACTOLENS_FUZZ_SECONDS");
    let now = seconds.map(|_| SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs());
    let seed = setting("BACTOLENS_FUZZ_SEED").or(now).unwrap_or(1);
    println!("{name}: seed {seed}");
    let (mut random, start, mut done) = (Random::seed_from_u64(seed), Instant::now(), 0);
    while seconds.map_or(done < cases, |seconds| start.elapsed().as_secs() < seconds) {
        case(&mut random);
        done += 1;
    }
    println!("{name}: {done} cases in {} s", start.elapsed().as_secs());
}

/// A few changes to bytes. Those that keep the length suit binary files, whose offsets then hold.
fn mutate(bytes: &[u8], keep_length: bool, random: &mut Random) -> Vec<u8> {
    const WORDS: &str = "0 1 -1 2 3 255 65536 99999 4294967295 4294967296 18446744073709551615 \
        1e308 1e-320 -0.0 NaN inf 0,5 µ é 東 \u{feff} \0 \n \r = { } [ ] \" < > / .. , ; null";
    const NUMBERS: [u64; 10] = [0, 1, 2, 3, 8, 255, 0xffff, 0x7fff_ffff, 0xffff_ffff, u64::MAX];
    let (mut bytes, words) = (bytes.to_vec(), Vec::from_iter(WORDS.split(' ')));
    for _ in 0..random.random_range(1..4) {
        let span = |random: &mut Random| {
            let start = random.random_range(0..=bytes.len());
            start..bytes.len().min(start + random.random_range(0..24))
        };
        let (mut at, other) = (span(random), span(random));
        let word = words.choose(random).unwrap().as_bytes().to_vec();
        let new = match random.random_range(0..7) {
            0 => vec![random.random()],
            1 => NUMBERS.choose(random).unwrap().to_le_bytes()[..1 << random.random_range(0..4)]
                .into(),
            2 => bytes[other].to_vec(),
            3 => {
                at.end = at.start;
                if keep_length {
                    word
                } else {
                    [word, bytes[other].to_vec()].choose(random).unwrap().clone()
                }
            }
            // The next number that is written out.
            _ => {
                at.start += bytes[at.start..].iter().position(u8::is_ascii_digit).unwrap_or(0);
                at.end = at.start
                    + bytes[at.start..].iter().take_while(|it| it.is_ascii_digit()).count();
                word
            }
        };
        let new = if keep_length { &new[..new.len().min(bytes.len() - at.start)] } else { &new };
        at.end = if keep_length { at.start + new.len() } else { at.end };
        bytes.splice(at, new.iter().copied());
    }
    bytes
}

/// Reads the first and last planes of the first few positions, in both ways of opening.
fn try_reading(path: &Path) {
    let read = |input: bactolens_io::Input, position| -> Result<()> {
        let stack = input.stack(position % input.positions())?;
        let (info, shape) = (stack.info(), stack.info().shape);
        let scales = [info.calibration.pixel_size_um, info.calibration.frame_interval_s];
        assert!(scales.iter().flatten().all(|it| it.is_finite() && *it > 0.0), "{info:?}");
        assert!([0, shape.channels].contains(&info.channel_names.len()), "{info:?}");
        assert!([0, shape.frames].contains(&stack.acquisition().frame_times_s.len()));
        // A valid file may be far larger than it is worth reading here.
        if shape.rows * shape.cols * shape.channels < 1 << 20 {
            let mut planes = stack.channels(shape.frames - 1, shape.slices - 1)?;
            assert_eq!(planes.len(), shape.channels);
            planes.push(stack.plane(Default::default())?);
            let kind = ((shape.rows, shape.cols), info.sample_type);
            assert!(planes.iter().all(|plane| (plane.dim(), plane.sample_type()) == kind));
        }
        Ok(())
    };
    for (position, input) in
        [bactolens_io::open(path), bactolens_io::open_each(&[path])].into_iter().enumerate()
    {
        if let error @ Err(_) = input.map_err(Into::into).and_then(|input| read(input, position)) {
            assert_fails(error, &[path.parent().unwrap().to_str().unwrap()]);
        }
    }
}

/// Changes one file of one of the sets at a time.
fn fuzz_files(name: &str, cases: usize, sets: &[Files]) {
    let folders: Vec<_> = sets.iter().map(|_| Folder::new()).collect();
    let paths: Vec<_> =
        folders.iter().zip(sets).map(|(folder, files)| lay(folder, files)).collect();
    paths.iter().for_each(|path| _ = crate::support::read_all(path).unwrap());
    fuzz(name, cases, |random| {
        let set = random.random_range(0..sets.len());
        let (name, bytes) = sets[set].choose(random).unwrap();
        folders[set].put(name, mutate(bytes, str::from_utf8(bytes).is_err(), random));
        try_reading(&paths[set]);
        folders[set].put(name, bytes);
    });
}

fn specimens_of(format: &str) -> Vec<Files> {
    specimens::all().into_iter().filter(|it| it.0.contains(format)).map(|it| it.1).collect()
}

/// Changes the description of a file of 12 pages.
fn fuzz_descriptions(name: &str, texts: &[String]) {
    let folder = Folder::new();
    texts.iter().for_each(|text| _ = folder.stack(movie(0, 12, text)).unwrap());
    fuzz(name, 2000, |random| {
        let mut pages: Vec<_> = (0..12).map(Page::marked).collect();
        let text = mutate(texts.choose(random).unwrap().as_bytes(), false, random);
        pages[0] = Page::marked(0).described(text).resolution([8, 8], 1);
        try_reading(&folder.put("a.tif", tiff(&pages)));
    });
}

#[test]
fn imagej_and_tifffile_descriptions() {
    let texts = [
        "ImageJ=1.54\nimages=12\nchannels=2\nslices=2\nframes=3\nunit=um\nspacing=0.5\nfinterval=2\ntunit=min",
        "ImageJ=1.54\nimages=12\nslices=12\norder=zct\nunit=nm\nzunit=um\nspacing=3",
        r#"{"shape": [2, 3, 2, 2, 3], "axes": "TZCYX"}"#,
    ];
    fuzz_descriptions("ImageJ", &texts.map(String::from));
}

#[test]
fn ome_xml() {
    let image = |first| {
        let sizes = r#"SizeT="3" SizeC="2" SizeZ="1" DimensionOrder="XYCZT" PhysicalSizeX="65" PhysicalSizeXUnit="nm""#;
        let planes = (0..3).map(|frame| {
            format!(
                r#"<TiffData IFD="{}" FirstT="{frame}" PlaneCount="2"/><Plane TheZ="0" TheC="0" TheT="{frame}" DeltaT="{frame}" PositionX="1" PositionY="2"/>"#,
                first + 2 * frame
            )
        });
        crate::support::ome_image(
            sizes,
            &format!(r#"<Channel Name="a"/><Channel/>{}"#, String::from_iter(planes)),
        )
    };
    fuzz_descriptions("OME-XML", &[ome(&(image(0) + &image(6)))]);
}

#[test]
fn envi_headers() {
    let header = "ENVI\ndescription = {a\ncube}\nsamples = 4\nlines = 3\nbands = 2\nheader offset = 2\n\
        data type = 12\ninterleave = bil\nbyte order = 1\nwavelength units = um\n\
        wavelength = {0.45,\n0.5}\nbbl = {1, 0}\ndata ignore value = 0\nreflectance scale factor = 10000\n";
    let library = "ENVI\nfile type = ENVI Spectral Library\nsamples = 2\nlines = 2\nbands = 1\n\
        data type = 4\nspectra names = {a, b}\nband names = {430.5 Nanometers, 440 Nanometers}\n";
    let folder = Folder::new();
    folder.put("cube.raw", [7; 200]);
    let headers = [header, library, &header.replace("bil", "bip").replace("12", "15")];
    headers
        .iter()
        .for_each(|text| _ = crate::support::read_all(&folder.put("cube.hdr", text)).unwrap());
    fuzz("ENVI", 2000, |random| {
        try_reading(
            &folder
                .put("cube.hdr", mutate(headers.choose(random).unwrap().as_bytes(), false, random)),
        );
    });
}

#[test]
fn file_names() {
    let patterns = [
        "Position0#Channel0@Frames00000%",
        "xy#/phase_c@_t1%",
        "Pos#/img_00000000%_GFP@_000",
        "exp_w@Phase 100x_s#_t%",
        "stains/ecoliPos#_Cy3_-0.3@_%",
        "B#_@_%",
    ];
    let image = movie(0, 1, "");
    fuzz("file names", 300, |random| {
        let (folder, mut pattern) =
            (Folder::new(), patterns.choose(random).unwrap().as_bytes().to_vec());
        for number in 0..8 {
            if number == 0 || random.random_bool(0.2) {
                pattern = mutate(&pattern, false, random);
            }
            let mut name =
                String::from_utf8_lossy(&pattern).replace(['\0', '\\'], "_").replace("..", ".");
            for (mark, shift) in [("%", 0), ("@", 1), ("#", 2)] {
                name = name.replace(mark, &(number >> shift & 1).to_string());
            }
            let name: String = name.chars().take(60).collect();
            folder.put(&format!("in/a{}.tif", name.replace("..", ".")), &image);
        }
        try_reading(&folder.path().join("in"));
    });
}

#[test]
fn model_headers() {
    let mut model = ModelFile::new(SampleKind::Features);
    model.put(&Classes(vec!["a".into(), "b".into()])).unwrap();
    for (name, shape) in [("weights", &[2, 3][..]), ("empty", &[0, 4]), ("one", &[])] {
        model.put_tensor("part", name, ndarray::ArrayD::zeros(shape)).unwrap();
    }
    let bytes = model.to_bytes().unwrap();
    let end = 8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize;
    fuzz("model header", 5000, |random| {
        // The length and the checksum are made right, or little else would be looked at.
        let header = mutate(&bytes[8..end], false, random);
        let body =
            [&header.len().to_le_bytes(), &header[..], &bytes[end..bytes.len() - 32]].concat();
        let mut file = [&body[..], &Sha256::digest(&body)].concat();
        if random.random_bool(0.1) {
            file = mutate(&file, random.random(), random);
        }
        if let Ok(model) = ModelFile::from_bytes(&file) {
            let again = ModelFile::from_bytes(&model.to_bytes().unwrap()).unwrap();
            assert!(again.tensors("part").eq(model.tensors("part")));
            assert_eq!(again.get::<Classes>().ok(), model.get::<Classes>().ok());
        }
    });
}

#[test]
fn tiff_and_photos() {
    let alone = crate::damaged::samples().into_iter().map(|bytes| vec![("a.tif".into(), bytes)]);
    fuzz_files("TIFF, PNG and JPEG", 3000, &Vec::from_iter(alone.chain([specimens::ome_set()])));
}

#[test]
fn micro_manager_indices() {
    fuzz_files("Micro-Manager", 1000, &[specimens_of("Micro"), specimens_of("NDTiff")].concat());
}

#[test]
fn nd2() {
    fuzz_files("ND2", 1000, &specimens_of("ND2"));
}

#[test]
fn czi() {
    fuzz_files("CZI", 500, &specimens_of("CZI"));
}

#[test]
fn zarr() {
    fuzz_files("OME-Zarr", 1000, &specimens_of("Zarr"));
}
