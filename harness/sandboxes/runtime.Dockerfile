# Adds a Python for the executor to an image that may have none. It brings its own loader and libraries.
ARG BASE
ARG IMAGE
FROM ${BASE} AS runtime
RUN set -e; python=$(readlink -f /usr/bin/python3); name=${python##*/}; home=/.milepost \
 && mkdir -p $home/bin $home/lib $home/path && mkdir -m 1777 $home/tmp \
 && cp $python $home/bin/ && cp -r /usr/lib/$name $home/lib/ \
 && (cd $home/lib/$name && rm -rf config-* distutils lib2to3 pydoc_data test sitecustomize.py) \
 && ldd $python /usr/lib/$name/lib-dynload/*.so | grep -o '/[^ :]* (' | tr -d ' (' | sort -u | xargs cp -Lft $home/lib \
 && printf '#!/bin/sh\nexec %s --library-path %s %s "$@"\n' $home/lib/ld-*.so.* $home/lib $home/bin/$name >$home/path/python3 \
 && chmod 755 $home/path/python3
FROM ${IMAGE}
COPY --from=runtime /.milepost /.milepost
