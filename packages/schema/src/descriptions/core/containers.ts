import type { Descriptions } from '../format.ts';
import { protocol } from '../recurring.ts';

const container = {
  name: 'Unique within the pod, and a DNS label. `kubectl logs -c` and `kubectl exec -c` take it.',
  image: 'The image to run, such as nginx:1.27.',
  imagePullPolicy:
    'Always, IfNotPresent or Never. The default is Always for the tag latest or no tag, and otherwise IfNotPresent.',
  command:
    "The program to run, in place of the image's ENTRYPOINT and CMD. There is no shell, but $(NAME) is filled in from `env`.",
  args: "Its arguments, in place of the image's CMD. $(NAME) is filled in from `env`.",
  workingDir: 'The folder in which the program starts. By default the image decides.',
  ports: 'The ports that it listens on, so that they can be named. A port that is not listed is reachable too.',
  env: 'Environment variables. They are read once, when the container starts.',
  envFrom:
    'ConfigMaps and Secrets whose every key becomes a variable. Later ones outrank earlier ones, and `env` all of them.',
  resources: 'How much CPU, memory and disk it is promised, and how much it may use.',
  resizePolicy: 'Whether a change of its CPU or memory needs a restart.',
  volumeMounts: "Where the pod's volumes appear among its files.",
  volumeDevices: 'Claims that it gets as raw block devices.',
  startupProbe:
    'Holds back the other probes until it passes once, for a slow starter. If it fails, the container is killed.',
  livenessProbe:
    'Checks that the container still works. If it fails, the container is killed and the restart policy applies.',
  readinessProbe: 'Checks that the container can serve. While it fails, Services send the pod no traffic.',
  lifecycle: 'What to do just after it starts, and just before it is stopped.',
  restartPolicy:
    'Always makes an init container a sidecar, which starts before the others and runs until they have ended.',
  restartPolicyRules:
    'Alpha. Restarts by exit code, whatever the restart policy says. The first rule to match decides.',
  terminationMessagePath: 'A file whose text shows in its status once it exits. Default /dev/termination-log.',
  terminationMessagePolicy:
    'File (the default) reads only that file. FallbackToLogsOnError takes the end of the log if it fails and the file is empty.',
  securityContext: "Its user, privileges and confinement. These outrank the pod's settings.",
  stdin: 'Keep standard input open, for `kubectl attach -i`. Otherwise the program reads end-of-file.',
  stdinOnce: 'Close standard input for good when the first client that attached leaves.',
  tty: 'Give the program a terminal. Use it together with `stdin`.',
};

const notForEphemeral = 'An ephemeral container may not set this.';

const handlers = {
  exec: 'Run a command in the container.',
  httpGet: 'Send an HTTP GET to the container.',
};

const port = "A number, or the name of one of the container's `ports`.";
const host = "Where to connect. By default, the pod's IP address.";

export const containers: Descriptions = {
  Container: { _: 'One program in a pod, run from an image.', ...container },
  EphemeralContainer: {
    _: 'A container that is added to a running pod in order to debug it. It is never restarted, and cannot be removed.',
    ...container,
    targetContainerName: 'The container whose processes it should see.',
    ports: notForEphemeral,
    resources: notForEphemeral,
    resizePolicy: notForEphemeral,
    startupProbe: notForEphemeral,
    livenessProbe: notForEphemeral,
    readinessProbe: notForEphemeral,
    lifecycle: notForEphemeral,
    restartPolicy: notForEphemeral,
    restartPolicyRules: notForEphemeral,
  },
  ContainerPort: {
    _: 'A port on which a container listens.',
    name: 'Lets Services and probes refer to the port. Unique within the pod, and at most 15 characters.',
    containerPort: 'The number that the program listens on, from 1 to 65535.',
    protocol,
    hostPort: 'Also serve it at this port of the node. Only one pod on each node can have that port.',
    hostIP: "Which of the node's addresses serves `hostPort`. By default all do.",
  },
  ContainerResizePolicy: {
    _: 'How a running container takes a change of one resource.',
    resourceName: 'Either cpu or memory.',
    restartPolicy: 'NotRequired (the default) applies the change in place. RestartContainer restarts it.',
  },
  ContainerRestartRule: {
    _: 'What to do when a container exits in a certain way.',
    action: 'What to do on a match. Restart is the only choice.',
    exitCodes: 'Which exits match.',
  },
  ContainerRestartRuleOnExitCodes: {
    _: 'A test of an exit code.',
    operator: 'In matches a code that is among `values`, and NotIn one that is not.',
    values: 'The exit codes to compare with.',
  },
  ResourceRequirements: {
    _: 'Amounts by resource, such as cpu: 500m for half a core, or memory: 128Mi.',
    requests: "What is set aside on the node. The scheduler goes by these. A container's default is its limit.",
    limits: 'The most that may be used. Beyond it CPU is throttled, and memory gets the container killed.',
    claims: "Which of the pod's `resourceClaims` the container may use.",
  },
  ResourceClaim: {
    _: "Gives a container the devices of one of its pod's claims.",
    name: "An entry of the pod's `resourceClaims`.",
    request: 'Take only the devices of this request in the claim. By default, all.',
  },
  VolumeMount: {
    _: "Puts one of the pod's volumes at a path in a container.",
    name: "Which of the pod's `volumes` to mount.",
    mountPath: 'Where it appears in the container, hiding whatever the image has there.',
    readOnly: 'If true, the container cannot write to it.',
    recursiveReadOnly:
      'Whether `readOnly` also covers mounts beneath it: Disabled (the default), IfPossible or Enabled.',
    subPath: 'Mount only this file or folder of the volume. It does not follow later changes of a ConfigMap or Secret.',
    subPathExpr: 'Like `subPath`, with $(NAME) filled in from the environment. Give only one of the two.',
    mountPropagation:
      'Whether later mounts show through: None (the default), HostToContainer, or Bidirectional, which needs a privileged container.',
  },
  VolumeDevice: {
    _: 'Gives a container a volume as a raw block device.',
    name: "Which of the pod's `volumes`. It must be a claim with `volumeMode: Block`.",
    devicePath: 'Where the device appears in the container, such as /dev/xvda.',
  },

  Probe: {
    _: 'A check that the node repeats on a container. Give exactly one of `exec`, `httpGet`, `tcpSocket` and `grpc`.',
    ...handlers,
    tcpSocket: 'Open a TCP connection to the container.',
    grpc: "Call the container's gRPC health service.",
    initialDelaySeconds: "How long to wait between the container's start and the first check. Default 0.",
    periodSeconds: 'The time between checks. Default 10.',
    timeoutSeconds: 'A check that takes longer than this has failed. Default 1.',
    successThreshold:
      'How many checks in a row must pass after a failure. Default 1, and only readiness may have more.',
    failureThreshold: 'How many checks in a row must fail before anything is done. Default 3.',
    terminationGracePeriodSeconds:
      "Replaces the pod's grace period when this probe kills the container. Not for readiness.",
  },
  Lifecycle: {
    _: "Hooks at the two ends of a container's life.",
    postStart:
      'Runs as soon as the container has started, alongside its program. If it fails, the container is killed.',
    preStop: 'Runs before the container is told to stop, and uses up part of the grace period.',
    stopSignal: "Alpha. The signal that tells it to stop. By default, the image's STOPSIGNAL or else SIGTERM.",
  },
  LifecycleHandler: {
    _: 'What a hook does. Give exactly one.',
    ...handlers,
    sleep: 'Just wait, for instance until load balancers have stopped sending traffic.',
    tcpSocket: 'Deprecated: it is accepted, but such a hook always fails.',
  },
  ExecAction: {
    _: 'A command, which succeeds if it exits with 0.',
    command: 'The program and its arguments. For pipes or variables, run a shell: ["sh", "-c", "..."].',
  },
  HTTPGetAction: {
    _: 'An HTTP request. A probe passes on a status from 200 to 399.',
    path: 'The path to ask for. Default /.',
    port,
    host,
    scheme: 'HTTP (the default) or HTTPS. The certificate is not checked.',
    httpHeaders: 'Extra headers to send, such as Host.',
  },
  HTTPHeader: {
    _: 'One header of a request.',
    name: 'What stands before the colon.',
    value: 'What stands after the colon.',
  },
  TCPSocketAction: { _: 'A TCP connection, which succeeds if it is accepted.', port, host },
  GRPCAction: {
    _: 'A call of grpc.health.v1.Health/Check, which succeeds on the answer SERVING.',
    port: "The number of the server's port. A name will not do here.",
    service: 'Which service to ask about. By default, the server as a whole.',
  },
  SleepAction: { _: 'A pause.', seconds: "How long to wait. At most the pod's grace period." },
};
