// What the tests of the cube unit share. Their references use only these scalar formulas.
#pragma once

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "support.h"

using Bytes = std::vector<uint8_t>;

aclError run_body_on_cube(Body body);
aclError run_body_mixed(uint32_t blocks, Body body);

template <class Lambda>
Body body_of(const Lambda &lambda)
{
    return {[](const void *closure) { (*static_cast<const Lambda *>(closure))(); }, &lambda};
}

template <class Lambda>
void on_cube(const Lambda &lambda)
{
    const aclError result = run_body_on_cube(body_of(lambda));
    if (result)
        fail_msg("%s", message());
}

// On one cube core and two vector cores for each block.
template <class Lambda>
void on_all_cores(uint32_t blocks, const Lambda &lambda)
{
    const aclError result = run_body_mixed(blocks, body_of(lambda));
    if (result)
        fail_msg("%s", message());
}

inline void settle()
{
    PipeBarrier<PIPE_ALL>();
}

// From `least` to `most`. The seed is fixed, and each test has a process of its own.
inline uint16_t pick(int least, int most)
{
    static std::mt19937 random(2201);
    return static_cast<uint16_t>(least + static_cast<int>(random() % (most - least + 1)));
}

constexpr size_t up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

template <class T>
constexpr size_t C0 = 256 / belay::bitsOf<T>;

inline Bytes noise(size_t size)
{
    Bytes bytes(size);
    for (uint8_t &byte : bytes)
        byte = static_cast<uint8_t>(pick(0, 255));
    return bytes;
}

// The bits of one element.
template <class T>
uint32_t bits_at(const Bytes &bytes, size_t index)
{
    if (belay::bitsOf<T> == 4)
        return bytes.at(index / 2) >> index % 2 * 4 & 15;
    uint32_t bits = 0;
    memcpy(&bits, &bytes.at(index * sizeof(T)), sizeof(T));
    return bits;
}

template <class T>
void set_bits(Bytes &bytes, size_t index, uint32_t bits)
{
    if (belay::bitsOf<T> == 4)
        bytes.at(index / 2) = static_cast<uint8_t>((bytes[index / 2] & 0xF0 >> index % 2 * 4) |
                                                   (bits & 15) << index % 2 * 4);
    else
        memcpy(&bytes.at(index * sizeof(T)), &bits, sizeof(T));
}

template <class T>
void set_value(Bytes &bytes, size_t index, double value)
{
    if constexpr (belay::bitsOf<T> == 4)
        set_bits<T>(bytes, index, static_cast<uint32_t>(static_cast<int>(value)));
    else
        set_bits<T>(bytes, index, static_cast<uint32_t>(belay::ToBits(static_cast<T>(value))));
}

template <class T = uint8_t>
GlobalTensor<T> upload(const Bytes &bytes)
{
    void *block = device_bytes(bytes.size());
    assert_ok(
        aclrtMemcpy(block, bytes.size(), bytes.data(), bytes.size(), ACL_MEMCPY_HOST_TO_DEVICE));
    return tensor_at(static_cast<T *>(block));
}

template <class T>
void assert_holds(const GlobalTensor<T> &tensor, const Bytes &expected)
{
    Bytes got(expected.size());
    assert_ok(aclrtMemcpy(got.data(), got.size(), tensor.GetPhyAddr(), got.size(),
                          ACL_MEMCPY_DEVICE_TO_HOST));
    assert_memory_equal(got.data(), expected.data(), got.size());
}

template <class T>
LocalTensor<T> at(TPosition position, uint32_t offset = 0)
{
    return LocalTensor<T>(position, offset, 0);
}

// A matrix of small whole numbers, whose products are exact in any order of summing.
struct Matrix {
    size_t rows, columns;
    std::vector<double> values;

    Matrix(size_t height, size_t width, int most = 7)
        : rows(height), columns(width), values(rows * columns)
    {
        for (double &value : values)
            value = pick(0, 2 * most) - most;
    }

    double &operator()(size_t r, size_t c) { return values[r * columns + c]; }
    double operator()(size_t r, size_t c) const { return values[r * columns + c]; }

    // Element (r, c) goes to index(r, c) of the bytes.
    template <class T, class Index>
    Bytes into(Bytes bytes, Index index) const
    {
        for (size_t r = 0; r < rows; r++)
            for (size_t c = 0; c < columns; c++)
                set_value<T>(bytes, index(r, c), (*this)(r, c));
        return bytes;
    }

    template <class T>
    Bytes plain() const
    {
        return into<T>(Bytes(up(values.size() * sizeof(T), 32)),
                       [&](size_t r, size_t c) { return r * columns + c; });
    }
};

inline Matrix product(const Matrix &a, const Matrix &b, const Matrix *bias = nullptr)
{
    Matrix c(a.rows, b.columns, 0);
    for (size_t r = 0; r < c.rows; r++)
        for (size_t n = 0; n < c.columns; n++) {
            double sum = bias ? bias->values[n] : 0;
            for (size_t k = 0; k < a.columns; k++)
                sum += a.values[r * a.columns + k] * b.values[k * b.columns + n];
            c(r, n) = sum;
        }
    return c;
}

constexpr size_t nz(size_t r, size_t c, size_t rows, size_t c0)
{
    return c / c0 * up(rows, 16) * c0 + r * c0 + c % c0;
}

constexpr size_t zz(size_t r, size_t c, size_t columns, size_t c0)
{
    return r / 16 * 16 * up(columns, c0) + c / c0 * 16 * c0 + r % 16 * c0 + c % c0;
}
