// The peer of benches/src/bin/ours/random.rs: cuRAND's Philox4x32-10, through its host API.
#include <cmath>
#include <curand.h>

#include "sample.cuh"

#define CHECK_CURAND(call) require((call) == CURAND_STATUS_SUCCESS, #call)

constexpr size_t LEN = size_t(1) << 28;

Samples uniform() {
    Array<float> out(LEN, All<float>{-1});
    curandGenerator_t generator;
    CHECK_CURAND(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK_CURAND(curandSetPseudoRandomGeneratorSeed(generator, 7));
    CHECK_CURAND(curandSetStream(generator, stream()));
    Samples samples = sample(10, [&] { CHECK_CURAND(curandGenerateUniform(generator, out.data, LEN)); });
    CHECK_CURAND(curandDestroyGenerator(generator));

    // Its order of numbers is its own, so their range, mean and mean square are checked.
    double sum = 0, squares = 0;
    for (double x : out.read()) {
        require(x > 0 && x <= 1, "each number is in range");
        sum += x;
        squares += x * x;
    }
    require(std::abs(sum / LEN - 1.0 / 2) < 2e-4 && std::abs(squares / LEN - 1.0 / 3) < 2e-4, "the numbers are uniform");
    return samples;
}

int main(int count, char **arguments) { serve({{"uniform", uniform}}, count, arguments); }
