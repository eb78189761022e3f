# A load on Kubernetes, with KubeRay 1.6 or later: `kubectl apply -f configs/rayjob.yaml`.
# Change the image, the three URLs, the fields and the sizes. docs/ray.md says how to make the image.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: raybulk-events
spec:
  # The run folder is on HDFS, so that a retry, on a new cluster, resumes the run. Name a new one for each load.
  entrypoint: >-
    raybulk load hdfs://namenode:8020/data/events/2027-01-01
    --to hbase://zookeeper:2181/events --create --key id --family d
    --run-dir hdfs://namenode:8020/raybulk-runs/events-2027-01-01
  backoffLimit: 1
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the head plans and commits; it reads and writes no rows
      template:
        spec:
          containers:
            - name: head
              image: &image registry.example.com/raybulk:0.1.0
              env:
                - &no-telemetry { name: RAY_USAGE_STATS_ENABLED, value: "0" }
                - { name: RAY_USAGE_STATS_REPORT_URL, value: "" }
                - { name: HBASE_CONF_DIR, value: /etc/hbase }
                - { name: HADOOP_USER_NAME, value: loader }
              resources:
                limits: { cpu: "2", memory: 8Gi }
              volumeMounts:
                - { name: site-files, mountPath: /etc/hbase }
          volumes:
            # hbase-site.xml, core-site.xml and hdfs-site.xml. Workers get what they need from the head.
            - { name: site-files, configMap: { name: hbase-site-files, optional: true } }
    workerGroupSpecs:
      - groupName: loaders
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams:
          object-spilling-directory: /scratch/spill
        template:
          spec:
            containers:
              - name: worker
                image: *image
                env:
                  - *no-telemetry
                  - { name: RAYBULK_SCRATCH, value: /scratch }
                resources:
                  limits: { cpu: "8", memory: 24Gi }
                volumeMounts:
                  - { name: scratch, mountPath: /scratch }
            volumes:
              - { name: scratch, emptyDir: {} } # a fast local disk; docs/scale.md gives its size
