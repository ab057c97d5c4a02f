cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(softmax LANGUAGES ASC CXX)

add_executable(softmax softmax.asc)
