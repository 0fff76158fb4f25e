# An image with the weft command and libweft.so. It has never been built or run on a cluster.
# From the root of the checkout: docker build -f deploy/Dockerfile -t tensorweft .
FROM debian:12 AS build
WORKDIR /source
COPY . .
RUN ./bazelw build //:dist \
    && mkdir /opt/weft \
    && tar -C /opt/weft --strip-components=1 -xf bazel-bin/dist/tensorweft-*.tar.gz

FROM debian:12-slim
COPY --from=build /opt/weft /opt/weft
ENV PATH=/opt/weft/bin:$PATH
USER 65534:65534
CMD ["weft", "hello"]
