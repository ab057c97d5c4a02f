# For macOS and Windows:
#   docker build -t belay .
#   docker run --rm -it -v "$PWD:/project" belay bash run.sh
FROM debian:12

RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /usr/src/belay
RUN make -C /usr/src/belay demo install

ENV PATH=/opt/belay/bin:$PATH
WORKDIR /project
ENTRYPOINT ["belay", "run", "--"]
CMD ["bash"]
