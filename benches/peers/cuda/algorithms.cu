// The peers in CUB. Each measure does the work of its namesake in benches/src/bin/ours/primitives.rs.
// CUB's scratch memory is allocated beforehand, and is not timed. It uses no managed memory.

#include <cub/cub.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "sample.cuh"

constexpr int BINS = 256;

constexpr int batch(int power) { return power > 20 ? 10 : 200; }

struct Key {
    __host__ __device__ unsigned operator()(size_t i) const { return unsigned((i + noise(i / 8) % 8) / 8); }
};

struct IsLow {
    __host__ __device__ bool operator()(unsigned x) const { return x < 1u << 31; }
};

template <typename Call> Samples with_scratch(int units, Call call) {
    size_t bytes = 0;
    CHECK(call(nullptr, bytes));
    Array<char> scratch(bytes, All<char>{0});
    // Short calls get the same warm-up as on the other side.
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(units == batch(0) ? 600 : 0);
    while (std::chrono::steady_clock::now() < end) sample(units, [&] { CHECK(call(scratch.data, bytes)); });
    return sample(units, [&] { CHECK(call(scratch.data, bytes)); });
}

template <int POWER> Samples sum() {
    const int len = 1 << POWER;
    Array<unsigned> in(len, Noise{}), out(1, All<unsigned>{0});
    Samples samples = with_scratch(batch(POWER), [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, in.data, out.data, len, stream());
    });
    unsigned total = 0;
    for (int i = 0; i < len; i++) total += noise(i);
    out.verify(All<unsigned>{total});
    return samples;
}

template <int POWER> Samples scan() {
    const int len = 1 << POWER;
    Array<unsigned> in(len, Noise{}), out(len, All<unsigned>{0});
    Samples samples = with_scratch(batch(POWER), [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, in.data, out.data, len, stream());
    });
    out.verify([total = 0u](size_t i) mutable { return total += noise(i); });
    return samples;
}

template <int POWER> Samples select_half() {
    const int len = 1 << POWER;
    Array<unsigned> in(len, Noise{}), out(len, All<unsigned>{0}), count(1, All<unsigned>{0});
    Samples samples = with_scratch(batch(POWER), [&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, in.data, out.data, count.data, len, IsLow{}, stream());
    });
    auto kept = out.read();
    unsigned found = 0;
    for (int i = 0; i < len; i++) {
        if (IsLow{}(noise(i))) require(kept[found++] == noise(i), "the right elements are kept");
    }
    count.verify(All<unsigned>{found});
    return samples;
}

// The bins come from the top byte. CUB is given that byte, which is much faster than its own division of a word.
struct TopByte {
    __host__ __device__ unsigned char operator()(unsigned x) const { return x >> 24; }
};

template <int POWER> Samples histogram() {
    const int len = 1 << POWER;
    Array<unsigned> in(len, Noise{}), counts(BINS, All<unsigned>{0});
    auto bytes_of = thrust::make_transform_iterator(in.data, TopByte{});
    Samples samples = with_scratch(batch(POWER), [&](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, bytes_of, counts.data, BINS + 1, 0, BINS, len, stream());
    });
    std::vector<unsigned> expected(BINS);
    for (int i = 0; i < len; i++) expected[TopByte{}(noise(i))]++;
    require(counts.read() == expected, "the counts are right");
    return samples;
}

void verify_sorted(const Array<unsigned> &array) {
    auto keys = array.read();
    unsigned balance = 0;
    for (size_t i = 0; i < keys.size(); i++) {
        require(i == 0 || keys[i - 1] < keys[i], "the keys are in order");
        balance += noise(keys[i]) - noise(noise(i));
    }
    require(balance == 0, "no key is lost");
}

// Both sorts write to another array, so each call has fresh keys.
template <int POWER, bool BY> Samples sort() {
    const int len = 1 << POWER;
    Array<unsigned> in(len, Noise{}), out(len, All<unsigned>{0});
    Samples samples = with_scratch(batch(POWER) / 10, [&](void *scratch, size_t &bytes) {
        return BY ? cub::DeviceMergeSort::StableSortKeysCopy(scratch, bytes, in.data, out.data, len, cuda::std::less<>{}, stream())
                  : cub::DeviceRadixSort::SortKeys(scratch, bytes, in.data, out.data, len, 0, 32, stream());
    });
    verify_sorted(out);
    return samples;
}

template <int POWER> Samples reduce_by_key() {
    const int len = 1 << POWER;
    Array<unsigned> keys(len, Key{}), values(len, Noise{}), count(1, All<unsigned>{0});
    Array<unsigned> names(len, All<unsigned>{0}), totals(len, All<unsigned>{0});
    Samples samples = with_scratch(batch(POWER), [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.data, names.data, values.data, totals.data, count.data,
                                              cuda::std::plus<>{}, len, stream());
    });
    auto name = names.read(), total = totals.read();
    unsigned runs = 0;
    for (int i = 0; i < len; runs++) {
        unsigned key = Key{}(i), expected = 0;
        while (i < len && Key{}(i) == key) expected += noise(i++);
        require(name[runs] == key && total[runs] == expected, "each run is right");
    }
    count.verify(All<unsigned>{runs});
    return samples;
}

template <int POWER> void add_size(Measures &measures) {
    auto size = "_" + std::to_string(POWER);
    measures.insert({{"sum" + size, sum<POWER>}, {"scan" + size, scan<POWER>}, {"select" + size, select_half<POWER>},
                     {"histogram" + size, histogram<POWER>}, {"sort" + size, sort<POWER, false>}});
}

int main(int count, char **arguments) {
    Measures measures = {{"sort_by_28", sort<28, true>}, {"reduce_by_key_28", reduce_by_key<28>}};
    add_size<10>(measures), add_size<16>(measures), add_size<20>(measures), add_size<28>(measures);
    serve(measures, count, arguments);
}
