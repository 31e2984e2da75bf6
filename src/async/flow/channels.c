/* Flows that are one pump and nothing more. */
#include "pump.h"

static int run_buffer(const eddy_flow *flow, eddy__sink *out) {
  eddy__pump pump = eddy__pump_of(flow->upstream, flow->channel.options);
  return eddy__pump_run(&pump, out);
}

eddy_flow *eddy_flow_buffer(eddy_flow *flow, size_t capacity) {
  return eddy__flow_operator(flow, (eddy_flow){run_buffer, .channel.options.capacity = capacity});
}

eddy_flow *eddy_flow_conflate(eddy_flow *flow) {
  return eddy__flow_operator(flow, (eddy_flow){run_buffer, .channel.options.conflate = true});
}

static int call_sender(eddy__pump *pump) {
  return pump->flow->send(pump->channel, pump->flow->data);
}

static int run_sender(const eddy_flow *flow, eddy__sink *out) {
  return eddy__pump_run(&(eddy__pump){call_sender, flow, .options = flow->channel.options}, out);
}

eddy_flow *eddy_flow_from_sender(eddy_sender_fn *send, void *data,
                                 const eddy_channel_options *options) {
  eddy_flow model = {run_sender, .send = send, .data = data};
  if (options)
    model.channel.options = *options;
  return eddy__flow_source(model);
}

static int stay_subscribed(eddy__pump *pump) {
  EDDY_TRY(call_sender(pump));
  eddy_sleep(EDDY_FOREVER); /* until the collection ends */
  eddy_sender_fn *unsubscribe = pump->flow->channel.unsubscribe;
  return unsubscribe ? unsubscribe(pump->channel, pump->flow->data) : 0;
}

static int run_callbacks(const eddy_flow *flow, eddy__sink *out) {
  return eddy__pump_run(&(eddy__pump){stay_subscribed, flow, .options = flow->channel.options},
                        out);
}

eddy_flow *eddy_flow_from_callbacks(eddy_sender_fn *subscribe, eddy_sender_fn *unsubscribe,
                                    void *data, const eddy_channel_options *options) {
  eddy_channel_options chosen = options ? *options : (eddy_channel_options){0};
  if (!chosen.capacity && !chosen.conflate)
    chosen.capacity = EDDY_UNLIMITED;
  return eddy__flow_source((eddy_flow){run_callbacks, .send = subscribe, .data = data,
                                       .channel = {chosen, unsubscribe}});
}
